package python

import (
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/rootline/rootline/internal/project"
	"github.com/rootline/rootline/internal/target"
	"github.com/rootline/rootline/trace"
)

// Notice implements [probes.Probe].
func (p *probe) Notice(child target.Child) bool {
	if !interpreterName.MatchString(child.Name()) {
		return false
	}
	started := parseInvocation(child.Arguments())
	code := started.projectCode(child, p.session.Scope)
	if code == "" || p.folder == nil {
		return true
	}
	text := "python " + code + " was not recorded: "
	switch {
	case started.isolating != "" && child.Parent == os.Getpid():
		// Prepare has seen to the command itself.
	case started.isolating != "":
		p.receiver.Tell(trace.Note{Kind: trace.Missed, Text: text + started.isolating + " keeps the probe from loading; leave it out"})
	case child.Env != nil && slices.Contains(filepath.SplitList(child.Getenv("PYTHONPATH")), p.folder.Path):
		const reasons = "it ended as it started, could not reach the probe, or has another sitecustomize first on its path"
		p.receiver.Expect(child.PID, text+reasons, true)
	default:
		const advice = "it ran without the PYTHONPATH that Rootline set; add to that, as in PYTHONPATH=src:$PYTHONPATH"
		p.receiver.Expect(child.PID, text+advice, child.Env != nil)
	}
	return true
}

// An invocation is what an interpreter's arguments say. At most one of script, module and command is set.
type invocation struct {
	// isolating is an option that makes it skip sitecustomize, or "".
	isolating               string
	script, module, command string
}

// parseInvocation parses the arguments of a Python interpreter, without the program's name.
func parseInvocation(args []string) (started invocation) {
	for i := 0; i < len(args); i++ {
		switch arg := args[i]; {
		case arg == "--check-hash-based-pycs":
			i++
		case strings.HasPrefix(arg, "--"):
		case arg == "-":
			return started
		case !strings.HasPrefix(arg, "-"):
			started.script = arg
			return started
		default:
			// The first option that takes a value ends a group of them.
			at := strings.IndexAny(arg+"c", "cmWX")
			if flag := strings.IndexAny(arg[:at], "IES"); flag >= 0 && started.isolating == "" {
				started.isolating = "-" + arg[flag:flag+1]
			}
			if at == len(arg) {
				continue
			}
			value := arg[at+1:]
			if value == "" && i+1 < len(args) {
				i++
				value = args[i]
			}
			switch arg[at] {
			case 'c':
				started.command = value
				return started
			case 'm':
				started.module = value
				return started
			}
		}
	}
	return started
}

// runners are the packages that exist to run a project's code, which nothing in their arguments need name.
var runners = []string{
	"pytest", "_pytest", "unittest", "doctest", "nose2", "xmlrunner", "behave", "stestr", "coverage", "cProfile", "pdb",
	"gunicorn", "uvicorn", "hypercorn", "daphne", "waitress", "flask", "fastapi", "django", "celery", "rq", "alembic", "streamlit",
}

var importStatement = regexp.MustCompile(`(?m)(?:^|[;:])[ \t]*(?:from[ \t]+([\w.]+)[ \t]+import|import[ \t]+([\w., \t]+))`)

// projectCode returns the script, module or import by which the interpreter runs the project's code, worded for a note, or "". The code
// of -c may hold secrets, and is left out.
func (i invocation) projectCode(child target.Child, scope *project.Scope) string {
	_, inProject := scope.Owns(child.Folder)
	isRunner := func(module string) bool {
		return inProject && slices.ContainsFunc(runners, func(runner string) bool { return project.Within(module, runner) })
	}
	isOwn := func(module string) bool { return scope.Contains(module, isProjectModule(module, child, scope.Project)) }
	switch {
	case i.module != "" && (isOwn(i.module) || isRunner(i.module)):
		return "-m " + i.module
	case i.command != "":
		if modules := slices.DeleteFunc(importsOf(i.command), func(module string) bool { return !isOwn(module) }); len(modules) > 0 {
			return "-c, which imports " + modules[0] + ","
		}
	case i.script != "":
		script := child.Resolve(i.script)
		if path, own := scope.Owns(script); own && exists(script) {
			return path
		}
		// An installed command is a short script that imports its package.
		const launcherSize = 1 << 10
		source := readFileStart(script)
		leadsToProject := func(module string) bool { return isOwn(module) || len(source) < launcherSize && isRunner(module) }
		if slices.ContainsFunc(importsOf(source), leadsToProject) {
			return filepath.Base(script)
		}
	}
	return ""
}

// importsOf returns the modules that Python source imports by absolute names.
func importsOf(source string) (modules []string) {
	for _, match := range importStatement.FindAllStringSubmatch(source, -1) {
		for imported := range strings.SplitSeq(match[1]+match[2], ",") {
			if words := strings.Fields(imported); len(words) > 0 && !strings.HasPrefix(words[0], ".") {
				modules = append(modules, words[0])
			}
		}
	}
	return modules
}

// isProjectModule reports whether a child would find a module in one of the project's own files.
func isProjectModule(module string, child target.Child, home *project.Project) bool {
	folders := append(filepath.SplitList(child.Getenv("PYTHONPATH")), child.Folder, home.Root, filepath.Join(home.Root, "src"))
	path := strings.ReplaceAll(module, ".", "/")
	return slices.ContainsFunc(folders, func(folder string) bool {
		return slices.ContainsFunc([]string{".py", "/__init__.py", "/__main__.py"}, func(ending string) bool {
			file := filepath.Join(child.Resolve(folder), path+ending)
			if !exists(file) {
				return false
			}
			_, own := home.Owns(file)
			return own
		})
	})
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// readFileStart returns the first 16 KiB of a regular file, or "".
func readFileStart(path string) string {
	const enough = 16 << 10
	// Reading a pipe would take the script from the interpreter.
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	text, _ := io.ReadAll(io.LimitReader(file, enough))
	return string(text)
}
