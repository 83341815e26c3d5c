package target

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// DigestKey returns the user's key for the digests in recordings, and makes it at first use. It lies outside every
// project, so that it is not shared along with a recording.
func DigestKey() (key []byte, err error) {
	folder, err := StateFolder()
	if err != nil {
		return nil, err
	}
	path := filepath.Join(folder, "digest-key")
	err = AsUser(func() (err error) {
		if key, err = os.ReadFile(path); errors.Is(err, fs.ErrNotExist) {
			if err = createKey(path); err == nil {
				key, err = os.ReadFile(path)
			}
		}
		return err
	})
	const shortest = 16
	if err == nil && len(key) < shortest {
		return nil, fmt.Errorf("%s has fewer than %d bytes", path, shortest)
	}
	return key, err
}

// createKey writes a random key to a path, unless one is there. It links a whole file into place, so two first runs at once get the same
// key.
func createKey(path string) error {
	draft, err := os.CreateTemp(filepath.Dir(path), ".digest-key-*")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	_, err = draft.WriteString(rand.Text())
	if err = errors.Join(err, draft.Close()); err != nil {
		return err
	}
	if err := os.Link(draft.Name(), path); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}
