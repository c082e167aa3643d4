-- Version 1, which PRAGMA user_version records.

-- It has no index: each would be one more page to write before every reply.
CREATE TABLE audit (
    position INTEGER PRIMARY KEY,
    time INTEGER NOT NULL, -- Unix milliseconds
    record TEXT NOT NULL -- JSON
) STRICT;

CREATE TABLE documents (
    revision INTEGER PRIMARY KEY AUTOINCREMENT,
    bucket TEXT NOT NULL,
    key TEXT NOT NULL,
    value TEXT NOT NULL, -- JSON
    UNIQUE (bucket, key)
) STRICT;
