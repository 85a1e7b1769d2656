-- What builds are looked up by: a row for each value, spelt as in the JSON. It repeats what
-- builds.package holds. One tree, in the order of look-ups, takes half the room of two.
CREATE TABLE build_facts (
    build INTEGER NOT NULL,  -- builds.id, also of a deleted one
    key   TEXT NOT NULL,
    value TEXT NOT NULL,
    PRIMARY KEY (key, value, build)
) STRICT, WITHOUT ROWID;

-- Each key and value in use, found by leaps and not by a scan. Through it, so are a build's rows.
CREATE VIEW fact_values AS
WITH RECURSIVE keys (key) AS (
    SELECT min(key) FROM build_facts
    UNION ALL
    SELECT (SELECT min(key) FROM build_facts WHERE key > keys.key) FROM keys WHERE key NOT NULL
), pairs (key, value) AS (
    SELECT key, (SELECT min(value) FROM build_facts WHERE key = keys.key) FROM keys
    UNION ALL
    SELECT key, (SELECT min(value) FROM build_facts WHERE key = pairs.key AND value > pairs.value)
    FROM pairs WHERE value NOT NULL
)
SELECT * FROM pairs WHERE value NOT NULL;

CREATE TRIGGER build_facts_forgotten AFTER DELETE ON builds BEGIN
    DELETE FROM build_facts WHERE (key, value) IN fact_values AND build = old.id;
END;

-- A package is a row of strings that end in NUL. 'k' starts a fact's key, and 'v' its value. An
-- identity is "PROJECT VERSION BUILD_TAG PYTHON-ABI-PLATFORM.whl", with dots between tags.
WITH RECURSIVE marks (key, mark) AS MATERIALIZED (
    SELECT value, CAST(char(0) || 'k' || value || char(0) || 'v' AS BLOB)
    FROM json_each('["cuda", "cudnn", "sass", "ptx"]')
), tails (build, key, tail) AS (
    SELECT id, key, substr(package, instr(package, mark) + length(mark))
    FROM builds CROSS JOIN marks WHERE instr(package, mark)
), tags (build, words) AS (
    SELECT id, '["' || replace(identity, ' ', '","') || '"]' FROM builds WHERE identity GLOB '*.whl'
), lists (build, key, rest) AS (
    SELECT build, key, substr(tail, 1, instr(tail, x'00') - 1) || ',' FROM tails
    UNION ALL
    SELECT build, iif(tag.key = 0, 'python', 'abi'), replace(tag.value, '.', ',') || ','
    FROM tags, json_each('["' || replace(json_extract(words, '$[3]'), '-', '","') || '"]') AS tag
    WHERE tag.key < 2
), items (build, key, value, rest) AS (
    SELECT build, key, '', rest FROM lists
    UNION ALL
    SELECT build, key, substr(rest, 1, instr(rest, ',') - 1), substr(rest, instr(rest, ',') + 1)
    FROM items WHERE rest != ''
)
INSERT OR IGNORE INTO build_facts
SELECT build, key, value FROM items WHERE value != '' ORDER BY key, value, build;
