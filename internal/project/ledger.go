package project

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

const (
	ledgerName = "ledger.jsonl"
	digestName = "ledger.digest"
	// longestLine is far above that of a failure which ran a hundred thousand functions.
	longestLine = 4 << 20
)

// Ledger is the storage of the project's history of diagnoses: a file of lines that only grows, and a digest of it that spares most runs
// from reading it. It takes no lock, so a run that hangs or dies holds up no other.
type Ledger struct {
	project      *Project
	path, digest string
}

// Ledger returns the project's ledger, without making its file.
func (p *Project) Ledger() Ledger {
	folder := filepath.Join(p.Root, recordingsFolder)
	return Ledger{p, filepath.Join(folder, ledgerName), filepath.Join(folder, digestName)}
}

// stamp returns the file's size and modification time as a text that identifies its version, or "" if there is no ledger.
func (l Ledger) stamp() (string, error) {
	info, err := os.Lstat(l.path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "", nil
	case err != nil:
		return "", err
	case !info.Mode().IsRegular():
		// A checkout can bring a link to any file, and a pipe would never open.
		return "", fmt.Errorf("%s is not a regular file", l.path)
	}
	return fmt.Sprintf("%d %d\n", info.Size(), info.ModTime().UnixNano()), nil
}

// Read calls each with every line that is not blank, and with nil for one that is too long. The bytes last until the
// next call. It returns a stamp for [Ledger.SaveDigest].
func (l Ledger) Read(each func(line []byte)) (stamp string, err error) {
	if stamp, err = l.stamp(); stamp == "" {
		return "", err
	}
	file, err := os.Open(l.path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	for reader := bufio.NewReaderSize(file, longestLine); ; {
		line, err := reader.ReadSlice('\n')
		if errors.Is(err, bufio.ErrBufferFull) {
			for each(nil); errors.Is(err, bufio.ErrBufferFull); {
				_, err = reader.ReadSlice('\n')
			}
		} else if line = bytes.TrimSpace(line); len(line) > 0 {
			each(line)
		}
		if errors.Is(err, io.EOF) {
			return stamp, nil
		} else if err != nil {
			return "", err
		}
	}
}

// Append adds whole lines in one write, which the system keeps apart from that of any other run.
func (l Ledger) Append(lines []byte) error {
	if _, err := l.project.OwnFolder(); err != nil {
		return err
	}
	if _, err := l.stamp(); err != nil {
		return err
	}
	file, err := os.OpenFile(l.path, os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	// A torn line must not take the next one with it.
	if info, err := file.Stat(); err == nil && info.Size() > 0 {
		var last [1]byte
		if _, err := file.ReadAt(last[:], info.Size()-1); err != nil || last[0] != '\n' {
			lines = append([]byte{'\n'}, lines...)
		}
	}
	_, err = file.Write(lines)
	return errors.Join(err, file.Close())
}

// Digest returns what was saved for the ledger as it is now, and whether anything was. With no ledger, it is empty.
func (l Ledger) Digest() (digest []byte, current bool) {
	stamp, err := l.stamp()
	if stamp == "" {
		return nil, err == nil
	}
	if info, err := os.Lstat(l.digest); err != nil || !info.Mode().IsRegular() {
		return nil, false
	}
	saved, err := os.ReadFile(l.digest)
	if err != nil {
		return nil, false
	}
	return bytes.CutPrefix(saved, []byte(stamp))
}

// SaveDigest keeps a digest of the ledger as it was read. If the ledger has grown since, the digest is never used.
func (l Ledger) SaveDigest(stamp string, digest []byte) error {
	if stamp == "" {
		return nil
	}
	return replaceFile(l.digest, append([]byte(stamp), digest...))
}

// replaceFile writes a file of mode 0600 whole or not at all, and not through a link.
func replaceFile(path string, contents []byte) error {
	draft, err := os.CreateTemp(filepath.Dir(path), ".rootline-*")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	_, err = draft.Write(contents)
	if err = errors.Join(err, draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), path)
}
