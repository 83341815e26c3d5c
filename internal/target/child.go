package target

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
)

// Child is a program that the command or one of its descendants has started.
type Child struct {
	PID, Parent int
	// Path is the file that was executed, and Folder is the working folder.
	Path, Folder string
	// Args and Env are nil if they were not seen.
	Args, Env []string
	// Program is the executable, or nil. It is open until the call that was given the Child returns.
	Program *os.File
}

// Name returns the base name of the executable.
func (c Child) Name() string { return filepath.Base(c.Path) }

// Arguments returns the arguments after the program's own name.
func (c Child) Arguments() []string { return c.Args[min(len(c.Args), 1):] }

// Getenv returns one of its variables, or "".
func (c Child) Getenv(name string) string { return (&Command{Env: c.Env}).Getenv(name) }

// Resolve makes a path absolute, from the child's working folder.
func (c Child) Resolve(path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(c.Folder, path)
}

// Open fills in Program, which the caller must close. For a script with a #! line, the child becomes the interpreter
// with the script among its arguments, as the kernel makes it.
func (c *Child) Open() {
	c.Path = c.Resolve(c.Path)
	if c.Program = openRegular(c.Path); c.Program == nil {
		return
	}
	start := make([]byte, 256)
	size, _ := c.Program.ReadAt(start, 0)
	line, _, _ := bytes.Cut(start[:size], []byte("\n"))
	if rest, isScript := strings.CutPrefix(string(line), "#!"); isScript && strings.TrimSpace(rest) != "" {
		c.Program.Close()
		interpreter := strings.Fields(rest)
		c.Args = append(append(interpreter, c.Path), c.Arguments()...)
		c.Path = c.Resolve(interpreter[0])
		c.Program = openRegular(c.Path)
	}
}

// openRegular opens a regular file. It returns nil for anything else, since opening a pipe could wait forever.
func openRegular(path string) *os.File {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	file, _ := os.Open(path)
	return file
}
