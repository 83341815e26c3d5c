package project

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
)

// Installations are the places outside a worktree into which a command that runs there could install packages.
type Installations struct {
	// Managed is the environment that Poetry or Pipenv keeps for the working tree, or "". Both name it after the project's path,
	// so they would not find it from the worktree.
	Managed string

	tree *Worktree
	// prefixes have bin and lib folders. Those in active are given to the command through its arguments or variables, and those in
	// scripted are named in the project's build scripts.
	prefixes, active, scripted []string
	// managers are folders in which tools keep interpreters and environments.
	managers []string
	// programs are further folders of programs, and maven is Maven's local repository.
	programs []string
	maven    string
}

// FindInstallations looks for places to install into: in the variables, the command, the project's build scripts and the usual
// folders.
func (w *Worktree) FindInstallations(ctx context.Context, command []string) *Installations {
	// Without a home, the paths beneath it are relative and are passed over.
	home, _ := os.UserHomeDir()
	setting := func(name string, otherwise ...string) string {
		if value := os.Getenv(name); value != "" {
			return value
		}
		return filepath.Join(otherwise...)
	}
	data, cache := setting("XDG_DATA_HOME", home, ".local/share"), setting("XDG_CACHE_HOME", home, ".cache")
	in := &Installations{tree: w, Managed: w.home.managedEnvironment(ctx), maven: mavenRepository(home, command)}
	in.managers = []string{
		setting("PYENV_ROOT", home, ".pyenv"), setting("WORKON_HOME", home, ".virtualenvs"), filepath.Join(home, ".conda/envs"),
		setting("POETRY_VIRTUALENVS_PATH", setting("POETRY_CACHE_DIR", cache, "pypoetry"), "virtualenvs"),
		setting("HATCH_DATA_DIR", data, "hatch"), setting("PIPX_HOME", data, "pipx"), setting("UV_TOOL_DIR", data, "uv/tools"),
		filepath.Join(data, "uv/python"), filepath.Join(data, "virtualenvs"), filepath.Join(data, "pdm/venvs"),
	}
	// The go command's own file of settings may name these too.
	goSettings, _ := goEnv(ctx)
	for _, folder := range filepath.SplitList(goSettings["GOPATH"]) {
		in.programs = append(in.programs, filepath.Join(folder, "bin"))
	}
	in.programs = append(in.programs, goSettings["GOBIN"])

	given := slices.Concat(command, []string{in.Managed}, os.Environ())
	for _, name := range []string{"VIRTUAL_ENV", "CONDA_PREFIX", "UV_PROJECT_ENVIRONMENT"} {
		in.active = append(in.active, os.Getenv(name))
	}
	for _, path := range slices.Concat(filepath.SplitList(os.Getenv("PATH")), command, pathsIn(strings.Join(given, "\n"), home)) {
		in.active = append(in.active, prefixOf(path))
	}
	scripts := w.home.git(ctx, "grep", "--untracked", "-hI", "/", "--", "*[Mm]akefile", "*.mk", "*.sh", "*[Jj]ustfile", "*Taskfile.y*ml",
		"*tox.ini", "*noxfile.py", "*pyproject.toml", "*package.json")
	for _, path := range pathsIn(scripts, home) {
		in.scripted = append(in.scripted, prefixOf(path))
	}
	in.active, in.scripted = existingFolders(in.active), existingFolders(in.scripted)
	in.prefixes = slices.Concat(in.active, in.scripted, w.home.environments(ctx),
		[]string{setting("PYTHONUSERBASE", home, ".local"), "/usr", "/usr/local"})
	for _, folder := range slices.Concat(in.managers, in.active) {
		if slices.Contains(in.managers, folder) {
			in.prefixes = append(in.prefixes, glob(folder, "*", "versions/*", "versions/*/envs/*", "venvs/*")...)
		}
		in.prefixes = append(in.prefixes, glob(folder, "envs/*")...)
	}
	in.prefixes = existingFolders(in.prefixes)
	return in
}

// goEnv asks the go command for GOPATH and GOBIN.
func goEnv(ctx context.Context) (map[string]string, error) {
	names := []string{"GOPATH", "GOBIN"}
	cmd := exec.CommandContext(ctx, "go", append([]string{"env"}, names...)...)
	cmd.Env = append(os.Environ(), "GOTOOLCHAIN=local")
	output, err := cmd.Output()
	values, settings := strings.Split(string(output), "\n"), map[string]string{}
	for i, name := range names[:min(len(names), len(values))] {
		settings[name] = values[i]
	}
	return settings, err
}

var mavenSetting = regexp.MustCompile(`-Dmaven\.repo\.local=(/[^\s"']+)|(?m)^\s*<localRepository>\s*(/[^<]*?)\s*<`)

// mavenRepository returns the folder of Maven's local repository, as the command, the variables or settings.xml set it, or else the
// default.
func mavenRepository(home string, command []string) string {
	// Most users have no settings.
	settings, _ := os.ReadFile(filepath.Join(home, ".m2/settings.xml"))
	texts := slices.Concat(command, []string{os.Getenv("MAVEN_ARGS"), os.Getenv("MAVEN_OPTS"), string(settings)})
	if match := mavenSetting.FindStringSubmatch(strings.Join(texts, "\n")); match != nil {
		return match[1] + match[2]
	}
	return filepath.Join(home, ".m2/repository")
}

// managedEnvironment asks Poetry or Pipenv for the virtual environment that it keeps for the project outside the checkout. It returns ""
// if there is none, or if one is active already.
func (p *Project) managedEnvironment(ctx context.Context) string {
	for lock, question := range map[string][]string{"poetry.lock": {"poetry", "env", "info", "--path"}, "Pipfile.lock": {"pipenv", "--venv"}} {
		if os.Getenv("VIRTUAL_ENV") != "" || !exists(p.Folder, lock) && !exists(p.Root, lock) {
			continue
		}
		// It fails if the tool is not installed or has made no environment.
		output, _ := exec.CommandContext(ctx, question[0], question[1:]...).Output()
		folder := strings.TrimSpace(string(output))
		if _, inside := p.Relative(folder); !inside && filepath.IsAbs(folder) && exists(folder, "pyvenv.cfg") {
			return folder
		}
	}
	return ""
}

var pathInText = regexp.MustCompile(`(?m)(?:^|[\s"'=:])(~|\$[({]?HOME[)}]?)?((?:/[\pL\w.+@-]+)+)`)

// pathsIn returns the absolute paths in a script, with those beneath the home folder.
func pathsIn(text, home string) (paths []string) {
	for _, match := range pathInText.FindAllStringSubmatch(text, -1) {
		if match[1] != "" {
			match[2] = home + match[2]
		}
		paths = append(paths, match[2])
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// prefixOf returns the environment that an absolute path lies in, or else the folder above its bin folder, or "".
func prefixOf(path string) string {
	for ; filepath.IsAbs(path) && path != filepath.Dir(path); path = filepath.Dir(path) {
		if isPythonEnvironment(path) {
			return path
		}
		if filepath.Base(path) == "bin" {
			return filepath.Dir(path)
		}
	}
	return ""
}

// existingFolders returns the absolute paths that lead to folders, sorted and without repeats.
func existingFolders(paths []string) []string {
	paths = slices.DeleteFunc(paths, func(path string) bool {
		info, err := os.Stat(path)
		return !filepath.IsAbs(path) || err != nil || !info.IsDir()
	})
	slices.Sort(paths)
	return slices.Compact(paths)
}

// holdsWork reports whether a folder has a checkout or the temporary folder in it, where the base's run must be able to write.
func (in *Installations) holdsWork(folder string) bool {
	return slices.ContainsFunc([]string{in.tree.home.Root, in.tree.Root}, func(root string) bool {
		return isWithin(root, folder) || isWithin(realPath(root), realPath(folder))
	})
}

// realPath resolves the symbolic links in a path, or returns it unchanged if that fails.
func realPath(path string) string {
	if real, err := filepath.EvalSymlinks(path); err == nil {
		return real
	}
	return path
}

// Folders returns the folders that the base's run must leave unchanged. One may lie within another.
func (in *Installations) Folders() []string {
	folders := slices.Concat(in.managers, in.programs, []string{in.maven})
	for _, prefix := range in.prefixes {
		if isEnvironment(prefix) {
			folders = append(folders, prefix)
		}
		folders = slices.Concat(folders, sitePackages(prefix), glob(prefix, "bin", "lib/node_modules"))
	}
	return slices.DeleteFunc(existingFolders(folders), in.holdsWork)
}

// EditableInstalls returns the contents that files in [Installations.Folders] need for editable installs to lead to the worktree.
func (in *Installations) EditableInstalls(ctx context.Context) map[string][]byte {
	var files []string
	for _, prefix := range in.prefixes {
		files = append(files, editablePointers(prefix)...)
	}
	return in.tree.translatedFiles(ctx, files)
}

// CopyActive gives the base its own copy of each virtual environment outside the checkout that the command is given.
func (in *Installations) CopyActive(ctx context.Context) error {
	for i, prefix := range in.active {
		if _, inside := in.tree.home.Relative(prefix); inside || !in.isCopied(prefix) {
			continue
		}
		to := filepath.Join(in.tree.siblingPath("environments"), fmt.Sprint(i), filepath.Base(prefix))
		if err := in.tree.copyEnvironment(ctx, prefix, to); err != nil {
			return err
		}
	}
	return nil
}

// isCopied reports whether the base gets its own copy of a prefix: one in the checkout, or a virtual environment that the command is
// given.
func (in *Installations) isCopied(prefix string) bool {
	_, inside := in.tree.home.Relative(prefix)
	return !in.holdsWork(prefix) && (inside || slices.Contains(in.active, prefix) && exists(prefix, "pyvenv.cfg"))
}

// InstalledInto returns a folder into which something was installed since a time and for which no copy can stand in, or "".
func (in *Installations) InstalledInto(since time.Time) string {
	var replaced []string
	for _, prefix := range in.prefixes {
		if in.isCopied(prefix) && !slices.Contains(in.scripted, prefix) {
			replaced = append(replaced, realPath(prefix))
		}
	}
	programs := slices.Clone(in.programs)
	for _, prefix := range in.prefixes {
		if slices.Contains(replaced, realPath(prefix)) || prefix == in.tree.home.Root && !isEnvironment(prefix) {
			continue
		}
		for _, folder := range append(sitePackages(prefix), glob(prefix, "lib/node_modules")...) {
			// Importing writes bytecode, and installing writes these.
			records := glob(folder, "*.dist-info", "*.egg-info", "*.egg-link", "*.egg", "*.pth", "*/package.json")
			if slices.ContainsFunc(records, func(path string) bool { return modifiedSince(path, since) }) ||
				modifiedSince(folder, since) && !modifiedSince(filepath.Join(folder, "__pycache__"), since) {
				return folder
			}
		}
		programs = append(programs, filepath.Join(prefix, "bin"))
	}
	for _, folder := range existingFolders(programs) {
		if _, inside := in.tree.home.Relative(folder); !inside && hasEntryModifiedSince(folder, since) {
			return folder
		}
	}
	return ""
}

// InstalledIntoMaven returns Maven's local repository if a project was installed there since a time, or else "".
func (in *Installations) InstalledIntoMaven(since time.Time) (folder string) {
	// A repository that cannot be read cannot be written either.
	_ = filepath.WalkDir(realPath(in.maven), func(path string, _ fs.DirEntry, _ error) error {
		if filepath.Base(path) == "maven-metadata-local.xml" && modifiedSince(path, since) {
			folder = in.maven
			return fs.SkipAll
		}
		return nil
	})
	return folder
}

// IsUnchanged reports whether the working tree's files that match some of git's pathspecs are as they were in the worktree's commit.
func (w *Worktree) IsUnchanged(ctx context.Context, pathspecs ...string) bool {
	_, err := w.home.tryGit(ctx, append([]string{"diff", "--quiet", "--no-ext-diff", w.commit, "--"}, pathspecs...)...)
	return err == nil
}
