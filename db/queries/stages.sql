-- A change without a token was made by a command, and so by an admin.
-- name: yank_is_admins
SELECT token IS NULL OR token IN (SELECT id FROM tokens WHERE scope = 'admin') AS is_admins
FROM changes
WHERE action = 'build.change' AND subject = ?1 AND json_type(details, '$.yanked') IS NOT NULL
ORDER BY id DESC LIMIT 1;
