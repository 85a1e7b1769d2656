-- name: bundles
SELECT * FROM bundles ORDER BY id DESC;

-- name: bundle_save
INSERT INTO bundles (id, sha256, size, name, version, projects, dest, uploaded, package, libraries)
VALUES (nullif(?1, 0), ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10)
ON CONFLICT DO UPDATE SET projects = ?6, dest = ?7;

-- name: bundle_remove
DELETE FROM bundles WHERE id = ?1;

-- name: bundle_files
SELECT * FROM bundle_files WHERE bundle = ?1 ORDER BY path;

-- name: bundle_file_insert
INSERT INTO bundle_files VALUES (?1, ?2, ?3, ?4, ?5, ?6);

-- Every stored file that is no build, as a part of a blob.
-- name: attachments
SELECT name || '-' || version || '.tar' AS path, projects, sha256 AS blob, size AS blob_size,
    0 AS start, size
FROM bundles WHERE sha256 = ?1
UNION ALL
SELECT path, projects, b.sha256, b.size, start, f.size
FROM bundle_files f JOIN bundles b ON b.id = f.bundle WHERE f.sha256 = ?1
UNION ALL
SELECT target, json_extract(conditions, '$.project'), patch_sha256, patch_size, 0, patch_size
FROM advisories WHERE patch_sha256 = ?1;
