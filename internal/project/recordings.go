package project

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"
)

const (
	recordingsFolder = ".rootline"
	basesFolder      = "bases"
	extension        = ".rootline"
)

// NewRecording returns a path for a new recording in Rootline's folder, and makes that folder if need be.
func (p *Project) NewRecording(now time.Time) (string, error) {
	folder, err := p.OwnFolder()
	return filepath.Join(folder, fmt.Sprintf("%s-%d%s", now.Format("20060102-150405"), os.Getpid(), extension)), err
}

// BaseRecording returns a path for a recording of another revision. It lies apart, so that it is never taken for the newest.
// Two reviews at once get different paths.
func (p *Project) BaseRecording(name string) (string, error) {
	folder, err := p.OwnFolder()
	if err != nil {
		return "", err
	}
	folder = filepath.Join(folder, basesFolder)
	return filepath.Join(folder, fmt.Sprintf("%s-%d%s", name, os.Getpid(), extension)), os.MkdirAll(folder, 0o700)
}

// OwnFolder makes and returns Rootline's folder in the project, which git ignores.
func (p *Project) OwnFolder() (string, error) {
	folder := filepath.Join(p.Root, recordingsFolder)
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return "", err
	}
	ignore, err := os.OpenFile(filepath.Join(folder, ".gitignore"), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err == nil {
		_, err = ignore.WriteString("*\n")
		err = errors.Join(err, ignore.Close())
	}
	if err != nil && !errors.Is(err, fs.ErrExist) {
		return "", err
	}
	return folder, nil
}

// recordings lists the project's recordings, the newest first.
func (p *Project) recordings() ([]fs.FileInfo, error) {
	return recordingsIn(filepath.Join(p.Root, recordingsFolder))
}

// recordingsIn lists the recordings in a folder, the newest first. A missing folder has none.
func recordingsIn(folder string) (found []fs.FileInfo, err error) {
	entries, err := os.ReadDir(folder)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for _, entry := range slices.Backward(entries) {
		if info, err := entry.Info(); err == nil && filepath.Ext(entry.Name()) == extension {
			found = append(found, info)
		}
	}
	slices.SortStableFunc(found, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	return found, nil
}

// NewestRecording returns the path of the project's recording that was written last.
func (p *Project) NewestRecording() (string, error) {
	folder := filepath.Join(p.Root, recordingsFolder)
	all, err := p.recordings()
	if err != nil {
		return "", err
	}
	if all == nil {
		return "", fmt.Errorf("there is no recording in %s: make one with `rootline run -- CMD`, or name a file", folder)
	}
	return filepath.Join(folder, all[0].Name()), nil
}

// RecordingsBefore returns the paths of the project's recordings that are older than one of them, or than the newest for "".
func (p *Project) RecordingsBefore(path string) (older []string) {
	all, _ := p.recordings()
	own, _ := os.Stat(path)
	at := slices.IndexFunc(all, func(info fs.FileInfo) bool { return path == "" || own != nil && os.SameFile(own, info) })
	for _, info := range all[at+1:] {
		if at >= 0 {
			older = append(older, filepath.Join(p.Root, recordingsFolder, info.Name()))
		}
	}
	return older
}

// Recordings returns the paths of the project's recordings, the one that was written last first.
func (p *Project) Recordings() (paths []string) {
	all, _ := p.recordings()
	for _, info := range all {
		paths = append(paths, filepath.Join(p.Root, recordingsFolder, info.Name()))
	}
	return paths
}
