CREATE INDEX builds_for_rocm ON builds (project, platforms)
    WHERE accelerator = 'rocm' AND deleted IS NULL;

-- What an admin has added to the tables of db/reference/.
CREATE TABLE reference_rows (
    id    INTEGER PRIMARY KEY,
    name  TEXT NOT NULL,  -- of the table
    key   TEXT NOT NULL,
    cells TEXT NOT NULL,  -- {"COLUMN": "CELL"}
    UNIQUE (name, key)
) STRICT;

-- Builds that an earlier release has read, which saw less. The server reads them again.
CREATE TABLE stale_builds (
    build INTEGER PRIMARY KEY REFERENCES builds ON DELETE CASCADE
) STRICT;

INSERT INTO stale_builds SELECT id FROM builds;
