-- +goose Up

-- Unix seconds. Retention counts from here; it is NULL until the run ends.
ALTER TABLE runs ADD COLUMN ended INTEGER;
UPDATE runs SET ended = created WHERE status NOT IN ('queued', 'running');
CREATE INDEX runs_by_end ON runs (ended);

ALTER TABLE sources ADD COLUMN flags TEXT NOT NULL DEFAULT 'null'; -- JSON: for this file alone
