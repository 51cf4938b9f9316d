-- +goose Up

-- The runs whose status is 'queued' are the job queue, in rowid order.
CREATE TABLE runs (
    id         TEXT PRIMARY KEY,
    owner      TEXT NOT NULL, -- a hash of the submitter's token
    title      TEXT NOT NULL,
    created    INTEGER NOT NULL, -- Unix seconds
    options    TEXT NOT NULL, -- JSON
    status     TEXT NOT NULL CHECK (status IN ('queued', 'running', 'done', 'failed', 'cancelled')),
    crashes    INTEGER NOT NULL DEFAULT 0, -- how often the server died while running it
    error      TEXT NOT NULL DEFAULT '',
    progress   TEXT NOT NULL DEFAULT '{}', -- JSON
    summary    TEXT NOT NULL DEFAULT 'null', -- JSON: the report, less what the other tables hold
    last_event INTEGER NOT NULL DEFAULT 0
) STRICT;
CREATE INDEX runs_by_owner ON runs (owner);
CREATE INDEX runs_by_status ON runs (status);

CREATE TABLE sources (
    run     TEXT NOT NULL REFERENCES runs ON DELETE CASCADE,
    number  INTEGER NOT NULL,
    name    TEXT NOT NULL,
    content BLOB, -- NULL is empty
    PRIMARY KEY (run, number)
) STRICT;

-- The lowered program, from which a witness's trace is made when it is first opened.
CREATE TABLE programs (
    run  TEXT PRIMARY KEY REFERENCES runs ON DELETE CASCADE,
    code BLOB NOT NULL
) STRICT;

CREATE TABLE findings (
    run      TEXT NOT NULL REFERENCES runs ON DELETE CASCADE,
    number   INTEGER NOT NULL,
    kind     TEXT NOT NULL,
    message  TEXT NOT NULL,
    file     TEXT NOT NULL,
    line     INTEGER NOT NULL,
    col      INTEGER NOT NULL,
    function TEXT NOT NULL,
    details  TEXT NOT NULL, -- JSON: the rest of the finding, with its witness
    PRIMARY KEY (run, number)
) STRICT;

-- The witnesses that pairs and escort pairs share.
CREATE TABLE schedules (
    run         TEXT NOT NULL REFERENCES runs ON DELETE CASCADE,
    number      INTEGER NOT NULL,
    inputs      TEXT NOT NULL, -- JSON
    turns       TEXT NOT NULL, -- JSON: [[thread, events], ...]
    preemptions INTEGER NOT NULL,
    PRIMARY KEY (run, number)
) STRICT;

CREATE TABLE pairs (
    run              TEXT NOT NULL REFERENCES runs ON DELETE CASCADE,
    number           INTEGER NOT NULL,
    variable         TEXT NOT NULL,
    status           TEXT NOT NULL,
    write_file       TEXT NOT NULL,
    write_line       INTEGER NOT NULL,
    write_col        INTEGER NOT NULL,
    write_function   TEXT NOT NULL,
    write_expression TEXT NOT NULL,
    write_thread     INTEGER NOT NULL,
    write_routine    TEXT NOT NULL,
    read_file        TEXT NOT NULL,
    read_line        INTEGER NOT NULL,
    read_col         INTEGER NOT NULL,
    read_function    TEXT NOT NULL,
    read_expression  TEXT NOT NULL,
    read_thread      INTEGER NOT NULL,
    read_routine     TEXT NOT NULL,
    initial          INTEGER NOT NULL,
    local            INTEGER NOT NULL,
    remote           INTEGER NOT NULL,
    failing          INTEGER NOT NULL,
    passing          INTEGER NOT NULL,
    intervening      INTEGER NOT NULL,
    schedule         INTEGER,
    event            INTEGER NOT NULL,
    PRIMARY KEY (run, number)
) STRICT, WITHOUT ROWID;

CREATE TABLE escorts (
    run            TEXT NOT NULL REFERENCES runs ON DELETE CASCADE,
    number         INTEGER NOT NULL,
    variables      TEXT NOT NULL, -- JSON
    status         TEXT NOT NULL,
    write_file     TEXT NOT NULL,
    write_line     INTEGER NOT NULL,
    write_col      INTEGER NOT NULL,
    write_function TEXT NOT NULL,
    write_arm      TEXT NOT NULL,
    read_file      TEXT NOT NULL,
    read_line      INTEGER NOT NULL,
    read_col       INTEGER NOT NULL,
    read_function  TEXT NOT NULL,
    read_arm       TEXT NOT NULL,
    schedule       INTEGER,
    PRIMARY KEY (run, number)
) STRICT, WITHOUT ROWID;

CREATE TABLE traces (
    run     TEXT NOT NULL REFERENCES runs ON DELETE CASCADE,
    name    TEXT NOT NULL,
    content BLOB NOT NULL,
    PRIMARY KEY (run, name)
) STRICT;

CREATE TABLE events (
    run    TEXT NOT NULL REFERENCES runs ON DELETE CASCADE,
    number INTEGER NOT NULL,
    body   TEXT NOT NULL, -- JSON
    PRIMARY KEY (run, number)
) STRICT;
