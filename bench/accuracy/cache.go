package main

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// confirmed names a folder of recordings with experiments.
const confirmed = "confirmed"

var errNotCached = errors.New("not in the cache")

// fingerprint returns a hash of the names and contents of all files in some folders, so that a changed case is recorded again.
func fingerprint(folders ...string) (string, error) {
	sum := sha256.New()
	for _, folder := range folders {
		files := os.DirFS(folder)
		err := fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			text, err := fs.ReadFile(files, name)
			fmt.Fprintf(sum, "%q %x\n", name, sha256.Sum256(text))
			return err
		})
		if err != nil {
			return "", err
		}
	}
	return fmt.Sprintf("%x", sum.Sum(nil)), nil
}

// recording returns the path of a case's recording in the cache. It first calls record to make the recording, unless the cache has one of
// the same sources. Under -cached it returns errNotCached instead of recording.
func (m *measure) recording(set, id string, sources []string, record func(path string) error) (string, error) {
	if m.confirm {
		set = filepath.Join(confirmed, set)
	}
	path := filepath.Join(m.cache, set, id+".rootline")
	stampPath := filepath.Join(m.cache, set, id+".stamp")
	want, err := fingerprint(sources...)
	if err != nil {
		return "", err
	}
	unlock, err := m.lock(id)
	if err != nil {
		return "", err
	}
	defer unlock()
	if stamp, _ := os.ReadFile(stampPath); string(stamp) == want && exists(path) && !m.anew {
		return path, nil
	}
	if m.cached {
		return "", errNotCached
	}
	if err := os.RemoveAll(stampPath); err != nil {
		return "", err
	}
	if err := record(path); err != nil {
		return "", err
	}
	return path, os.WriteFile(stampPath, []byte(want), 0o600)
}

// lock takes a file lock on a bug's or a package's name, and blocks while another run holds it, as the two would share a workspace.
func (m *measure) lock(name string) (unlock func(), err error) {
	if m.cached {
		return func() {}, nil
	}
	folder := filepath.Join(m.cache, "locks")
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return nil, err
	}
	file, err := os.Create(filepath.Join(folder, name))
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return func() { _ = file.Close() }, nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func readJSON(path string, into any) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(text, into); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// writeJSON writes a value as JSON by an atomic rename, as another run may be reading the file.
func writeJSON(path string, value any) error {
	text, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return err
	}
	if err := os.WriteFile(path+".new", text, 0o600); err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}
