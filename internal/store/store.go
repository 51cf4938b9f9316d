// Package store keeps runs and their results in SQLite. Each change is one transaction that also
// appends to the run's events, so a watcher never hears of what it cannot yet read.
package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"

	"github.com/pressly/goose/v3"
	_ "modernc.org/sqlite" // the driver

	"heddle/migrations"
)

// ErrNotFound means that there is no such run, or no such part of it.
var ErrNotFound = errors.New("not found")

// FileName is the database's name within the data directory.
const FileName = "heddle.db"

const maxReaders = 8

// Store is safe for concurrent use.
type Store struct {
	writer   *sql.DB // one connection, so that writers queue here rather than poll SQLite's lock
	reader   *sql.DB
	watchers watchers
}

// Open opens the database in a directory. It creates both if need be, and brings the schema up to date.
func Open(ctx context.Context, dir string) (*Store, error) {
	path, err := filepath.Abs(filepath.Join(dir, FileName))
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, fmt.Errorf("making the data directory: %w", err)
	}
	dsn := url.URL{Scheme: "file", Path: path, RawQuery: "_pragma=busy_timeout(10000)&_pragma=journal_mode(wal)&_pragma=foreign_keys(on)"}
	s := &Store{}
	if s.writer, err = sql.Open("sqlite", dsn.String()+"&_txlock=immediate"); err != nil {
		return nil, err
	}
	if s.reader, err = sql.Open("sqlite", dsn.String()+"&_pragma=query_only(on)"); err != nil {
		return nil, errors.Join(err, s.writer.Close())
	}
	s.writer.SetMaxOpenConns(1)
	s.reader.SetMaxOpenConns(maxReaders)
	s.reader.SetMaxIdleConns(maxReaders)
	if err := migrate(ctx, s.writer); err != nil {
		return nil, errors.Join(fmt.Errorf("opening %s: %w", path, err), s.Close())
	}
	return s, nil
}

func migrate(ctx context.Context, db *sql.DB) error {
	provider, err := goose.NewProvider(goose.DialectSQLite3, db, migrations.Files)
	if err != nil {
		return err
	}
	current, known, err := provider.GetVersions(ctx)
	if err != nil {
		return err
	}
	if current > known {
		return fmt.Errorf("a newer release of Heddle made it (schema %d; this release knows up to %d)", current, known)
	}
	_, err = provider.Up(ctx)
	return err
}

// Close waits for the queries in progress.
func (s *Store) Close() error {
	return errors.Join(s.reader.Close(), s.writer.Close())
}

// change runs apply in a transaction, and then wakes those who watch the run.
func (s *Store) change(ctx context.Context, id string, apply func(runTx) error) error {
	tx, err := s.writer.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }() // does nothing after a commit
	if err := apply(runTx{tx, id}); err != nil {
		return err
	}
	if err := tx.Commit(); err != nil {
		return err
	}
	s.watchers.wake(id)
	return nil
}

// runTx is a transaction that changes one run.
type runTx struct {
	*sql.Tx
	id string
}

// update sets columns of the run's row.
func (tx runTx) update(ctx context.Context, assignments string, values ...any) error {
	_, err := tx.ExecContext(ctx, "UPDATE runs SET "+assignments+" WHERE id = ?", append(values, tx.id)...)
	return err
}

// get scans the one row of a query.
func (s *Store) get(ctx context.Context, into []any, query string, args ...any) error {
	err := s.reader.QueryRowContext(ctx, query, args...).Scan(into...)
	if errors.Is(err, sql.ErrNoRows) {
		return ErrNotFound
	}
	return err
}
