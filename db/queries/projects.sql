-- name: project_by_name
SELECT * FROM projects WHERE name = ?1;

-- name: project_names
SELECT name FROM projects ORDER BY name;

-- name: projects_by_status
SELECT name FROM projects WHERE (status = ?1) = ?2;

-- name: project_build_count
SELECT count(*) AS builds FROM builds WHERE project = ?1 AND deleted IS NULL;

-- name: project_save
INSERT INTO projects VALUES (?1, ?2, ?3, ?4)
ON CONFLICT DO UPDATE SET status = ?2, reason = ?3, fallback = ?4;

-- name: project_forget_builds
DELETE FROM builds WHERE project = ?1;

-- name: project_forget
DELETE FROM projects WHERE name = ?1;
