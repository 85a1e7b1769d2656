-- Other indexes, in the order in which they are tried. A removed one keeps its row, since it still
-- owns the names that it served.
CREATE TABLE upstreams (
    id       INTEGER PRIMARY KEY AUTOINCREMENT,
    name     TEXT NOT NULL UNIQUE,
    state    TEXT NOT NULL CHECK (state IN ('active', 'dormant', 'removed')),
    private  INTEGER NOT NULL,  -- its files need a token
    settings TEXT NOT NULL,     -- JSON
    failure  TEXT               -- of the last request for a page
) STRICT;

-- A project may now have a row only because an upstream served it.
ALTER TABLE projects ADD COLUMN hosted INTEGER NOT NULL DEFAULT 1;
ALTER TABLE projects ADD COLUMN merges INTEGER NOT NULL DEFAULT 0;
ALTER TABLE projects ADD COLUMN upstream TEXT;

-- `keeping` is as in catalog/build_rows.h: 0 hosted, 1 synced, 2 cached, 3 linked, 4 evicted. A
-- file that was never fetched has 5, or 6 if its hash is not known.
ALTER TABLE builds ADD COLUMN upstream TEXT;
ALTER TABLE builds ADD COLUMN keeping INTEGER NOT NULL DEFAULT 0;
ALTER TABLE builds ADD COLUMN link TEXT;  -- the URL of a linked one
CREATE INDEX builds_in_cache ON builds (size) WHERE keeping = 2 AND deleted IS NULL;

-- What is known of one of an upstream's URLs. The project is '' where that lists them all.
CREATE TABLE upstream_pages (
    upstream    TEXT NOT NULL,
    project     TEXT NOT NULL,
    place       INTEGER NOT NULL,  -- among the upstream's URLs
    etag        TEXT,
    serial      INTEGER NOT NULL,
    fresh_until INTEGER NOT NULL,  -- seconds since 1970
    PRIMARY KEY (upstream, project, place)
) STRICT, WITHOUT ROWID;

-- The files that upstreams list. One that was fetched is a build too, with the same hash.
CREATE TABLE upstream_files (
    id              INTEGER PRIMARY KEY AUTOINCREMENT,
    upstream        TEXT NOT NULL,
    project         TEXT NOT NULL REFERENCES projects ON DELETE CASCADE,
    places          INTEGER NOT NULL,  -- a bit for each page that lists it
    withheld        TEXT,              -- 'gone', 'young', 'changed' or 'copy'
    url             TEXT NOT NULL,
    filename        TEXT NOT NULL,
    tag             TEXT,              -- of its release on GitHub
    sha256          TEXT,              -- as listed, or of the bytes first seen
    stand_in        TEXT,              -- for the hash in its URL, if it was listed without one
    size            INTEGER NOT NULL,  -- 0 if it is not known
    uploaded        TEXT NOT NULL,     -- or when it was first seen
    yanked          TEXT,
    requires_python TEXT,
    metadata_sha256 TEXT,              -- '' if it is offered without a hash
    used            INTEGER NOT NULL DEFAULT 0,  -- milliseconds since 1970
    -- As in builds, from what is known without the bytes.
    identity        TEXT NOT NULL,
    version_key     TEXT NOT NULL,
    platforms       TEXT NOT NULL,
    accelerator     TEXT,
    package         BLOB NOT NULL
) STRICT;
CREATE INDEX upstream_files_by_version ON upstream_files (project, version_key);
CREATE INDEX upstream_files_by_hash ON upstream_files (sha256);
CREATE INDEX upstream_files_by_stand_in ON upstream_files (stand_in) WHERE stand_in IS NOT NULL;
-- Their numbers lie above those of all builds.
INSERT INTO sqlite_sequence VALUES ('upstream_files', 1 << 40);

CREATE TABLE upstream_metadata (
    file    INTEGER PRIMARY KEY REFERENCES upstream_files ON DELETE CASCADE,
    content TEXT NOT NULL
) STRICT;

CREATE VIEW known_builds AS
SELECT id, sha256, size, metadata_sha256, uploaded, yanked, deleted, notes, recipe, project,
    identity, version_key, platforms, accelerator, package, upstream, keeping, link
FROM builds
UNION ALL
SELECT id, coalesce(sha256, stand_in), size, metadata_sha256, uploaded, yanked, NULL, NULL, NULL,
    project, identity, version_key, platforms, accelerator, package, upstream,
    iif(sha256 IS NULL, 6, 5), NULL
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
            WHERE identity = build.identity AND upstream IS NULL AND deleted IS NULL))));

CREATE VIEW private_upstreams AS SELECT name FROM upstreams WHERE private;

DROP VIEW wanted_files;
CREATE VIEW wanted_files AS
SELECT sha256, size, NULL AS title FROM builds WHERE deleted IS NULL AND keeping <= 2
UNION ALL
SELECT sha256, size, 'bundle ' || name || ' ' || version FROM bundles
UNION ALL
SELECT patch_sha256, patch_size, 'patch of advisory ' || id FROM advisories
WHERE patch_sha256 IS NOT NULL;
