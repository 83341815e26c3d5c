package workspace

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/pkg/browser"

	"github.com/rootline/rootline/internal/project"
	"github.com/rootline/rootline/internal/workflow/destination"
)

// PageDestination returns where a recording's page goes. An empty recording is the newest, and for an empty path the
// page goes into the project's own folder under the recording's name.
func PageDestination(recording, path string) (destination.Destination, error) {
	if path != "" {
		return destination.Find(path)
	}
	home, err := project.Find()
	if err == nil && recording == "" {
		recording, err = home.NewestRecording()
	}
	if err != nil {
		return destination.Destination{}, err
	}
	folder, err := home.OwnFolder()
	name := strings.TrimSuffix(filepath.Base(recording), filepath.Ext(recording)) + ".html"
	// A link in that folder is not followed, since a checkout can bring one to any place.
	return destination.Destination{Path: filepath.Join(folder, name)}, err
}

// Browse opens a file in the program that BROWSER names, or else in the desktop's browser. With neither it does nothing.
func Browse(path string) error {
	if program := os.Getenv("BROWSER"); program != "" {
		// The browser outlives this command.
		return exec.Command(program, path).Start()
	}
	if runtime.GOOS == "linux" && os.Getenv("DISPLAY")+os.Getenv("WAYLAND_DISPLAY") == "" {
		return nil
	}
	// A browser that held these would keep a pipe from ending.
	browser.Stdout, browser.Stderr = nil, nil
	return browser.OpenFile(path)
}
