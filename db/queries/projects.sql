-- name: project_by_name
SELECT * FROM projects WHERE name = ?1 AND is_seen(0, NOT hosted AND upstream IN private_upstreams);

-- name: project_names
SELECT name FROM projects
WHERE hosted OR is_seen(0, upstream IN private_upstreams) AND (status != 'active' OR EXISTS (
    SELECT 1 FROM listed_builds WHERE project = projects.name AND is_seen(keeping, 0)))
ORDER BY name;

-- name: projects_by_status
SELECT name FROM projects WHERE (status = ?1) = ?2;

-- name: project_build_count
SELECT count(*) AS builds FROM builds WHERE project = ?1 AND deleted IS NULL AND upstream IS NULL;

-- name: project_save
INSERT INTO projects VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7)
ON CONFLICT DO UPDATE
SET status = ?2, reason = ?3, fallback = ?4, hosted = ?5, merges = ?6, upstream = ?7;

-- name: project_upstream
SELECT upstream FROM projects WHERE name = ?1 AND upstream IS NOT NULL;

-- name: project_forget_builds
DELETE FROM builds WHERE project = ?1;

-- name: project_forget
DELETE FROM projects WHERE name = ?1;
