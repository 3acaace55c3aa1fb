"""The tables of a store. All SQL here and in this package must work on SQLite 3.26."""

# One script per format version. A released script never changes; a later one adds to it.
SCRIPTS = [
    """
    CREATE TABLE experiments (
        id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL UNIQUE,
        points INTEGER NOT NULL DEFAULT 0, revision INTEGER NOT NULL DEFAULT 0);
    CREATE TABLE descriptions (
        experiment INTEGER PRIMARY KEY REFERENCES experiments ON DELETE CASCADE, content BLOB NOT NULL);
    CREATE TABLE recipes (
        experiment INTEGER PRIMARY KEY REFERENCES experiments ON DELETE CASCADE, content BLOB NOT NULL);
    CREATE TABLE chunks (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        experiment INTEGER NOT NULL REFERENCES experiments ON DELETE CASCADE,
        uids BLOB NOT NULL, header BLOB NOT NULL, arrays BLOB NOT NULL, details BLOB NOT NULL);
    CREATE INDEX chunks_by_experiment ON chunks (experiment);
    CREATE TABLE live_runs (
        id TEXT PRIMARY KEY, experiment INTEGER NOT NULL REFERENCES experiments ON DELETE CASCADE,
        uid TEXT NOT NULL, status TEXT NOT NULL, owner TEXT NOT NULL, content BLOB NOT NULL);
    CREATE INDEX live_runs_by_experiment ON live_runs (experiment);
    CREATE TABLE live_samples (
        run TEXT NOT NULL REFERENCES live_runs ON DELETE CASCADE, position INTEGER NOT NULL,
        content BLOB NOT NULL, PRIMARY KEY (run, position)) WITHOUT ROWID;
    CREATE TABLE consents (digest TEXT PRIMARY KEY) WITHOUT ROWID;
    CREATE TABLE settings (name TEXT PRIMARY KEY, content BLOB NOT NULL) WITHOUT ROWID
    """,
    """
    ALTER TABLE experiments ADD COLUMN recipe TEXT NOT NULL DEFAULT '';
    ALTER TABLE experiments ADD COLUMN deleted INTEGER NOT NULL DEFAULT 0;
    CREATE TABLE undo_steps (id INTEGER PRIMARY KEY AUTOINCREMENT, time REAL NOT NULL, content BLOB NOT NULL);
    CREATE TABLE pieces (id INTEGER PRIMARY KEY, digest BLOB NOT NULL UNIQUE, content BLOB NOT NULL);
    CREATE TABLE contents (digest TEXT PRIMARY KEY, pieces BLOB NOT NULL) WITHOUT ROWID;
    CREATE TABLE inputs (
        experiment INTEGER NOT NULL REFERENCES experiments ON DELETE CASCADE, version TEXT NOT NULL,
        digest TEXT NOT NULL, PRIMARY KEY (experiment, version)) WITHOUT ROWID;
    CREATE TABLE origins (
        experiment INTEGER NOT NULL REFERENCES experiments ON DELETE CASCADE, version TEXT NOT NULL,
        content BLOB NOT NULL, PRIMARY KEY (experiment, version)) WITHOUT ROWID;
    CREATE TABLE jobs (id TEXT PRIMARY KEY, content BLOB NOT NULL);
    CREATE TABLE searches (
        experiment INTEGER PRIMARY KEY REFERENCES experiments ON DELETE CASCADE, trace BLOB NOT NULL);
    CREATE TABLE receipts (
        digest TEXT PRIMARY KEY, experiment INTEGER NOT NULL REFERENCES experiments ON DELETE CASCADE)
    """,
    """
    CREATE TABLE amendments (
        id INTEGER PRIMARY KEY AUTOINCREMENT, chunk INTEGER NOT NULL REFERENCES chunks ON DELETE CASCADE,
        field TEXT NOT NULL, content BLOB NOT NULL, UNIQUE (chunk, field))
    """,
]
