-- Run on every new connection that may write.
PRAGMA journal_mode = WAL;  -- readers never wait for the writer
PRAGMA synchronous = FULL;  -- a commit is on disk before it is acknowledged
PRAGMA foreign_keys = ON;
PRAGMA journal_size_limit = 1048576;  -- a long log gives its room back
PRAGMA secure_delete = FAST;  -- overwriting freed pages would take as much log as they free
