-- `publisher` is JSON: the CI job that a token was minted for, or that sent a build.
ALTER TABLE tokens ADD COLUMN name TEXT;
ALTER TABLE tokens ADD COLUMN publisher TEXT;
ALTER TABLE builds ADD COLUMN publisher TEXT;

ALTER TABLE projects ADD COLUMN private INTEGER NOT NULL DEFAULT 0;
ALTER TABLE projects ADD COLUMN keep_dev TEXT;  -- a span such as 30d
CREATE INDEX projects_in_private ON projects (name) WHERE private;

-- The CI workflows that may publish.
CREATE TABLE publishers (
    id          INTEGER PRIMARY KEY AUTOINCREMENT,
    kind        TEXT NOT NULL,
    issuer      TEXT NOT NULL,
    repository  TEXT NOT NULL,
    owner_id    TEXT NOT NULL,
    workflow    TEXT NOT NULL,
    environment TEXT,
    projects    TEXT NOT NULL  -- a glob
) STRICT;

-- Each identity token buys one token of ours.
CREATE TABLE spent_identities (
    issuer TEXT NOT NULL,
    id     TEXT NOT NULL,
    until  INTEGER NOT NULL,  -- seconds since 1970
    PRIMARY KEY (issuer, id)
) STRICT, WITHOUT ROWID;

-- The subject of a 'download' is a build's hash, that of a 'token' its number, and that of a 'wish'
-- "PROJECT VERSIONS MACHINE".
CREATE TABLE usage (
    kind    TEXT NOT NULL,
    subject TEXT NOT NULL,
    count   INTEGER NOT NULL,
    last    INTEGER NOT NULL,  -- seconds since 1970
    PRIMARY KEY (kind, subject)
) STRICT, WITHOUT ROWID;
CREATE TRIGGER downloads_forgotten AFTER DELETE ON builds BEGIN
    DELETE FROM usage WHERE kind = 'download' AND subject = old.sha256;
END;
CREATE TRIGGER wishes_forgotten AFTER DELETE ON projects BEGIN
    DELETE FROM usage WHERE kind = 'wish' AND subject BETWEEN old.name || ' ' AND old.name || '!';
END;

-- NULL once it is released.
ALTER TABLE builds ADD COLUMN stage TEXT;
CREATE INDEX builds_by_stage ON builds (stage, project) WHERE stage IS NOT NULL;

DROP INDEX builds_for_cuda;
DROP INDEX builds_for_rocm;
CREATE INDEX builds_for_cuda ON builds (project, platforms)
    WHERE accelerator = 'cuda' AND deleted IS NULL AND stage IS NULL;
CREATE INDEX builds_for_rocm ON builds (project, platforms)
    WHERE accelerator = 'rocm' AND deleted IS NULL AND stage IS NULL;

DROP VIEW listed_builds;
DROP VIEW known_builds;
CREATE VIEW known_builds AS
SELECT id, sha256, size, metadata_sha256, uploaded, yanked, deleted, notes, recipe, project,
    identity, version_key, platforms, accelerator, package, upstream, keeping, link, stage
FROM builds
UNION ALL
-- The casts give both halves the same types. Only then does SQLite merge them by their indexes,
-- instead of sorting all of a project's rows first.
SELECT id, CAST(coalesce(sha256, stand_in) AS TEXT), size, metadata_sha256, uploaded, yanked,
    CAST(NULL AS TEXT), CAST(NULL AS TEXT), CAST(NULL AS TEXT),
    project, identity, version_key, platforms, accelerator, package, upstream,
    CAST(iif(sha256 IS NULL, 6, 5) AS INTEGER), CAST(NULL AS TEXT), CAST(NULL AS TEXT)
FROM upstream_files AS file
WHERE withheld IS NULL AND NOT EXISTS (SELECT 1 FROM builds WHERE sha256 = file.sha256);

-- A project has its own builds, or its one upstream's. Where it has both, its own win a name.
CREATE VIEW listed_builds AS
SELECT * FROM known_builds AS build
WHERE deleted IS NULL AND (upstream IS NULL OR EXISTS (
    SELECT 1 FROM projects JOIN upstreams ON upstreams.name = projects.upstream
    WHERE projects.name = build.project AND projects.upstream = build.upstream
        AND (state = 'active' OR build.keeping <= 2)
        AND (NOT hosted OR merges AND NOT EXISTS (
            SELECT 1 FROM builds
            WHERE identity = build.identity AND upstream IS NULL AND deleted IS NULL
                AND stage IS NULL))));
