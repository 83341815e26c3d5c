package review

import "github.com/rootline/rootline/internal/target/sandbox"

type overlay = sandbox.Overlay

func newOverlay(folders []string, files map[string][]byte, scratch string) overlay {
	return overlay{Folders: folders, Files: files, Scratch: scratch}
}
