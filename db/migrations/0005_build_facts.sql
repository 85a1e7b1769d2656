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

-- Fixed sources and warnings become messages (base/message.h). 'wheelyard rescan' renews the rest.
CREATE TABLE wordings (n INTEGER PRIMARY KEY, mark TEXT, old TEXT, kind TEXT, is_start INTEGER);
INSERT INTO wordings (mark, old, kind, is_start) VALUES
    ('s', 'declared by the uploader', 'source.declared', 0),
    ('s', 'set by an admin', 'source.admin', 0),
    ('s', 'implied by what an admin set', 'source.implied', 0),
    ('s', 'no sign of CUDA or ROCm in the file', 'source.no-sign', 0),
    ('s', 'the wheel''s members', 'source.members', 0),
    ('s', 'the platform tag', 'source.tag', 0),
    ('s', 'the libraries that its binaries link', 'source.links', 0),
    ('s', 'neither is bundled or required', 'source.neither', 0),
    ('s', 'local version +', 'source.local', 1),
    ('w', 'it links libtorch, but does not say which PyTorch it was built for; declare label.torch',
     'warning.no-torch-label', 0);

-- In JSON a source ends its fact, ["VALUE","SOURCE"], and a warning is a whole string.
CREATE TABLE edits (n INTEGER PRIMARY KEY, old BLOB, new BLOB, old_json TEXT, new_json TEXT);
INSERT INTO edits SELECT n,
    CAST(char(0) || mark || old || iif(is_start, '', char(0)) AS BLOB),
    char(0) || mark || char(1) || kind || iif(is_start, char(2) || ':', char(0)),
    iif(mark = 's', '","', '"') || old || iif(is_start, '', iif(mark = 's', '"]', '"')),
    iif(mark = 's', '","', '"') || '\u0001' || kind
        || iif(is_start, '\u0002:', iif(mark = 's', '"]', '"'))
FROM wordings;

-- replace() takes no pattern that starts with NUL, so each step splices one match.
UPDATE builds SET package = (
    WITH RECURSIVE steps (n, bytes) AS (
        SELECT 1, package
        UNION ALL
        SELECT n + (instr(bytes, old) = 0), iif(instr(bytes, old),
            CAST(substr(bytes, 1, instr(bytes, old) - 1) || new
                 || substr(bytes, instr(bytes, old) + length(old)) AS BLOB), bytes)
        FROM steps JOIN edits USING (n)
    )
    SELECT bytes FROM steps WHERE n > (SELECT max(n) FROM edits)
);

UPDATE build_origins SET (read, declared, overridden) = (
    WITH RECURSIVE steps (n, a, b, c) AS (
        SELECT 1, read, declared, overridden
        UNION ALL
        SELECT n + 1, replace(a, old_json, new_json), replace(b, old_json, new_json),
            replace(c, old_json, new_json)
        FROM steps JOIN edits USING (n)
    )
    SELECT a, b, c FROM steps WHERE n > (SELECT max(n) FROM edits)
);

UPDATE bundles SET package = (
    WITH RECURSIVE steps (n, a) AS (
        SELECT 1, package
        UNION ALL
        SELECT n + 1, replace(a, old_json, new_json) FROM steps JOIN edits USING (n)
    )
    SELECT a FROM steps WHERE n > (SELECT max(n) FROM edits)
);

DROP TABLE wordings;
DROP TABLE edits;
