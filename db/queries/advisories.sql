-- name: advisories
SELECT * FROM advisories ORDER BY date DESC, id DESC;

-- name: advisories_about
SELECT * FROM advisories
WHERE instr(conditions, ?1) OR json_extract(conditions, '$.project') GLOB '*[*?]*'
ORDER BY date DESC, id DESC;

-- name: advisory_save
INSERT INTO advisories (id, level, date, conditions, text, symptoms, target, patch_sha256, patch_size)
VALUES (nullif(?1, 0), ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9)
ON CONFLICT DO UPDATE
SET level = ?2, date = ?3, conditions = ?4, text = ?5, symptoms = ?6, target = ?7,
    patch_sha256 = ?8, patch_size = ?9;

-- name: advisory_remove
DELETE FROM advisories WHERE id = ?1;
