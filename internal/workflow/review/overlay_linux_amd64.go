package review

import "github.com/rootline/rootline/internal/target/sandbox"

// An overlay gives the base's run throwaway versions of the folders with installed packages. The alias lets other platforms compile.
type overlay = sandbox.Overlay

func newOverlay(folders []string, files map[string][]byte, scratch string) overlay {
	return overlay{Folders: folders, Files: files, Scratch: scratch}
}
