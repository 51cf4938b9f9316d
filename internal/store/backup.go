package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// Backup copies the database in a directory, as of one moment, to a new file. A server may be using
// it meanwhile. The file appears only when it is whole.
func Backup(ctx context.Context, dir, target string) error {
	path := filepath.Join(dir, FileName)
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("there is no %s in %s", FileName, dir)
	}
	if _, err := os.Lstat(target); err == nil {
		return fmt.Errorf("%s exists already, and a backup never replaces a file", target)
	}
	partial, err := os.CreateTemp(filepath.Dir(target), ".heddle-backup-*")
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("cannot write %s: %w", target, cause.Err)
	} else if err != nil {
		return err
	}
	defer func() { _, _ = partial.Close(), os.Remove(partial.Name()) }()
	if err := copyDatabase(ctx, path, partial.Name()); err != nil {
		return fmt.Errorf("copying %s to %s: %w", path, target, err)
	}
	if err := partial.Sync(); err != nil {
		return err
	}
	return os.Rename(partial.Name(), target)
}

func copyDatabase(ctx context.Context, from, to string) error {
	db, err := connect(from, "mode=ro")
	if err != nil {
		return err
	}
	defer db.Close()
	if to, err = filepath.Abs(to); err != nil { // so that SQLite never takes it for a URI
		return err
	}
	_, err = db.ExecContext(ctx, "VACUUM INTO ?", to)
	return err
}
