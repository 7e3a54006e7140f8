-- Secrets and sign-ins. The gate seals each value, and its key is not in the database.
CREATE TABLE sealed (
    vault   TEXT NOT NULL,
    name    TEXT NOT NULL,
    value   BLOB NOT NULL,
    changed INTEGER NOT NULL,
    PRIMARY KEY (vault, name)
);

CREATE TABLE tokens (
    digest  TEXT PRIMARY KEY,
    name    TEXT NOT NULL UNIQUE,
    level   TEXT NOT NULL,
    created INTEGER NOT NULL,
    expires INTEGER
) WITHOUT ROWID;
