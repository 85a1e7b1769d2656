-- name: reference_rows
SELECT name, cells FROM reference_rows ORDER BY id;

-- name: reference_row_save
REPLACE INTO reference_rows (name, key, cells) VALUES (?1, ?2, ?3);

-- name: reference_rows_clear
DELETE FROM reference_rows WHERE name = ?1;

-- name: reference_row_remove
DELETE FROM reference_rows WHERE name = ?1 AND key = ?2;
