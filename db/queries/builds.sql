-- name: build_by_hash
SELECT * FROM builds WHERE sha256 = ?1;

-- name: build_by_id
SELECT * FROM builds WHERE id = ?1;

-- 'g' sorts after any hexadecimal digit.
-- name: builds_by_hash_start
SELECT * FROM builds WHERE sha256 BETWEEN ?1 AND ?1 || 'g' AND deleted IS NULL
ORDER BY +id LIMIT 16;

-- name: project_wheels
SELECT id, sha256, size FROM builds
WHERE project = ?1 AND deleted IS NULL AND metadata_sha256 IS NOT NULL;

-- name: builds_named
SELECT * FROM builds WHERE identity = ?1 ORDER BY id;

-- name: builds_of_project
SELECT id, sha256, size, metadata_sha256, uploaded, yanked, deleted, notes, recipe, identity,
    version_key, package
FROM builds WHERE project = ?1 AND deleted IS NULL ORDER BY version_key, id;

-- A local version's key is its release's key, then characters that sort before '.'.
-- name: builds_of_release
SELECT * FROM builds
WHERE project = ?1 AND version_key >= ?2 AND version_key < ?2 || '.' AND deleted IS NULL
ORDER BY version_key, id;

-- name: builds_newest_first
SELECT * FROM builds WHERE deleted IS NULL ORDER BY project, version_key DESC, id;

-- Keys are ASCII, so DEL sorts after whatever continues ?2.
-- name: project_builds_newest_first
SELECT * FROM builds
WHERE project = ?1 AND version_key BETWEEN ?2 AND ?2 || char(127) AND deleted IS NULL
ORDER BY version_key DESC, id;

-- name: build_hashes
SELECT sha256 FROM builds WHERE deleted IS NULL ORDER BY id;

-- name: cuda_platforms
SELECT DISTINCT platforms FROM builds
WHERE project = ?1 AND accelerator = 'cuda' AND deleted IS NULL;

-- name: rocm_platforms
SELECT DISTINCT platforms FROM builds
WHERE project = ?1 AND accelerator = 'rocm' AND deleted IS NULL;

-- name: cpu_builds
SELECT * FROM builds
WHERE project = ?1 AND accelerator = 'none' AND deleted IS NULL AND yanked IS NULL;

-- Newest first, since those are the ones in use.
-- name: stale_builds
SELECT sha256 FROM stale_builds JOIN builds ON id = build WHERE deleted IS NULL ORDER BY id DESC;

-- name: build_not_stale
DELETE FROM stale_builds WHERE build = ?1;

-- name: build_origin
SELECT * FROM build_origins WHERE build = ?1;

-- name: build_metadata
SELECT content, length(content) AS size FROM build_metadata WHERE build = ?1;

-- name: build_insert
INSERT INTO builds (sha256, size, metadata_sha256, uploaded, project, identity, version_key, platforms)
VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8);

-- name: build_update
UPDATE builds SET yanked = ?2, deleted = ?3, notes = ?4, accelerator = ?5, package = ?6, recipe = ?7
WHERE id = ?1;

-- name: build_save_origin
REPLACE INTO build_origins VALUES (?1, ?2, ?3, ?4, ?5);

-- name: build_save_metadata
REPLACE INTO build_metadata VALUES (?1, ?2);

-- name: build_forget
DELETE FROM builds WHERE id = ?1;

-- name: file_wanted_again
DELETE FROM forgotten_files WHERE sha256 = ?1;

-- name: build_target_insert
INSERT OR IGNORE INTO build_targets VALUES (?1, ?2);

-- name: build_targets
SELECT path FROM build_targets WHERE build = ?1;

-- name: project_stamp
SELECT stamp FROM stamps WHERE project = ?1;

-- name: project_stamps
SELECT * FROM stamps WHERE project != '' ORDER BY project;
