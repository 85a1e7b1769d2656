-- name: usage_of
SELECT * FROM usage WHERE kind = ?1 AND subject = ?2;

-- name: usage_add
INSERT INTO usage VALUES (?1, ?2, ?3, ?4)
ON CONFLICT DO UPDATE SET count = count + ?3, last = max(last, ?4);

-- A space sorts just before '!'. ?1 is a project, or NULL for all.
-- name: unmet
SELECT * FROM usage
WHERE kind = 'wish' AND (?1 IS NULL OR subject BETWEEN ?1 || ' ' AND ?1 || '!')
ORDER BY count DESC, last DESC, subject;

-- Keeps the ?1 of each project, and the ?2 in all, that were asked for most, since ?3.
-- name: unmet_trim
DELETE FROM usage WHERE kind = 'wish' AND subject NOT IN (
    SELECT subject FROM (
        SELECT *, row_number() OVER (
            PARTITION BY substr(subject, 1, instr(subject, ' ')) ORDER BY count DESC, last DESC
        ) AS place
        FROM usage WHERE kind = 'wish' AND last >= ?3)
    WHERE place <= ?1 ORDER BY place, count DESC, last DESC LIMIT ?2);
