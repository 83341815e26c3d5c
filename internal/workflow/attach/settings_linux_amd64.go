package attach

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/rootline/rootline/internal/project"
	"github.com/rootline/rootline/internal/target"
	"github.com/rootline/rootline/internal/workflow/record"
)

// addServiceMasking adds the masking that the settings files of some running processes ask for, wherever Rootline itself runs.
func addServiceMasking(options *record.Options, pids []int, known *target.Containers) error {
	searched := map[string]bool{}
	for _, pid := range pids {
		found, err := target.Find(pid, known)
		if err != nil {
			// A process that has ended or cannot be reached is not recorded either.
			continue
		}
		found.Program.Close()
		folder := strings.TrimSuffix(found.WorkingFolder(), target.Deleted)
		command, _ := found.About().CmdLine()
		command = append(command, found.Path)
		// The workers of one server are all alike.
		key := fmt.Sprint(target.ContainerIDs(pid), found.Container == nil, folder, command)
		if !filepath.IsAbs(folder) || searched[key] {
			continue
		}
		searched[key] = true
		if err := addProcessMasking(options, found, folder, command); err != nil {
			return fmt.Errorf("the settings of process %d: %w", pid, err)
		}
	}
	return nil
}

// addProcessMasking adds the settings files around one process's working folder and command. For a container whose working folder is
// mounted, those around the mount's source count too.
func addProcessMasking(options *record.Options, found target.Process, folder string, command []string) error {
	if found.Container == nil {
		return addMaskingUnder(options, "/", folder, command)
	}
	if source, mounted := found.Container.Source(folder); mounted {
		if err := addMaskingUnder(options, "/", source, nil); err != nil {
			return err
		}
	}
	root := fmt.Sprintf("/proc/%d/root", found.PID)
	// The working folder of a process in a chroot is given from the machine's root.
	if jail, err := os.Readlink(root); err == nil && jail != "/" {
		folder = filepath.Join("/", strings.TrimPrefix(folder, jail))
	}
	return addMaskingUnder(options, root, folder, command)
}

// addMaskingUnder adds the settings files of a command whose paths start from a root folder. The files may be another user's, so no link
// leads out of that root, and only regular files are opened.
func addMaskingUnder(options *record.Options, rootPath, folder string, command []string) error {
	root, err := target.RootAt(rootPath)
	if errors.Is(err, fs.ErrNotExist) {
		// The process has ended.
		return nil
	} else if err != nil {
		return err
	}
	defer root.Close()
	paths, complete := project.ServiceSettingsFiles(rootPath, folder, command)
	if !complete {
		options.NoteUnsearched(folder)
	}
	for _, path := range paths {
		file, err := root.Open(path)
		if err != nil {
			return err
		}
		own, err := project.DecodeMasking(path, file)
		file.Close()
		if err != nil {
			return err
		}
		if err := options.AddMasking(path, own); err != nil {
			return err
		}
	}
	return nil
}
