package weave

import (
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/rootline/rootline/probes/batch"
	"github.com/rootline/rootline/symbolize/gobin"
	"github.com/rootline/rootline/symbolize/govalue"
	"github.com/rootline/rootline/trace"
)

//go:embed all:_probe *.go
var own embed.FS

// The names by which the collector finds the probe in an executable, and the probe finds the collector.
const (
	AnnounceSite  = "runtime.rlAnnounceSite"
	BatchSite     = "runtime.rlBatchSite"
	SemaphoreMark = "\x7frootline:sites\x7f"
	// Variable names the run's folder.
	Variable = "ROOTLINE_GO"
)

// A note of kind SenderNote has the functions of a goroutine that writes to the network, one a line from the innermost. TestMark
// comes before each that is declared in a test file.
const (
	SenderNote = "sender"
	TestMark   = "test "
)

// longestText keeps a record of several texts within a batch.
const longestText = 6000

// version returns a hash of all that this weaver puts into a program, which keeps its builds apart from those of any other.
func version() string {
	sum := sha256.New()
	// Files that are embedded can be read.
	_ = fs.WalkDir(own, ".", func(name string, _ fs.DirEntry, _ error) error {
		if text, err := own.ReadFile(name); err == nil && !strings.HasSuffix(name, "_test.go") {
			sum.Write(text)
		}
		return nil
	})
	fmt.Fprint(sum, constants(), runtimeTables())
	return fmt.Sprintf("%x", sum.Sum(nil)[:8])
}

// sharedFile returns a file of _probe that many packages get, with its package clause replaced.
func sharedFile(name, packageName string) string {
	text, _ := own.ReadFile("_probe/" + name)
	return strings.Replace(string(text), "package probe", "package "+packageName, 1)
}

var (
	declaresFunction = regexp.MustCompile(`(?m)^func .*[{}]$`)
	majorVersion     = regexp.MustCompile(`/v\d+$`)
)

// hookFiles returns the files that a package with hooks gets, by their names.
func hookFiles(pkg string) map[string]string {
	name := path.Base(majorVersion.ReplaceAllString(pkg, ""))
	files := map[string]string{"rootline_constants.go": "package " + name + "\n\n" + constants()}
	entries, _ := own.ReadDir("_probe/" + pkg)
	for _, entry := range entries {
		if text, err := own.ReadFile("_probe/" + pkg + "/" + entry.Name()); err == nil {
			files[entry.Name()] = string(text)
		}
	}
	if pkg == "runtime" {
		files["rootline_constants.go"] += runtimeTables()
		return files
	}
	files["rootline_hooks.go"], files["rootline_payload.go"] = sharedFile("hooks.go", name), sharedFile("payload.go", name)
	if pkg == "database/sql" || pkg == pgx {
		files["rootline_binds.go"] = sharedFile("binds.go", name)
	}
	for name, text := range files {
		// A library's own go.mod may name an older version of the language.
		files[name] = fmt.Sprintf("//go:build go1.%d\n\n", OldestMinor) + declaresFunction.ReplaceAllString(text, "//go:norace\n$0")
	}
	return files
}

// constants returns Go source that declares the numbers of the batch format, and those that the weaver shares with the probe.
func constants() string {
	all := append(batch.Constants(), []batch.Constant{
		{Name: "IS_OWN", Value: isOwn}, {Name: "WRITES", Value: writes}, {Name: "MAY_FAIL", Value: mayFail},
		{Name: "SITE_STATEMENT", Value: siteStatement}, {Name: "SITE_CONDITION", Value: siteCondition},
		{Name: "IS_ZOOMED", Value: isZoomed},
		{Name: "MAX_NESTING", Value: govalue.MaxNesting}, {Name: "WIDE_STRUCT", Value: govalue.WideStruct},
		{Name: "LONGEST_TEXT", Value: longestText},
		{Name: "KIND_ABSENT", Value: uint64(trace.Absent)},
	}...)
	for kind, layout := range batch.Layouts {
		all = append(all, batch.Constant{Name: "RECORD_" + layout.Name, Value: uint64(kind)})
	}
	// Among the parts of a record, these stand for a new span, the one that is running, and the line that it is at.
	text := "const (\n\trlNew, rlHere, rlLine = 'n', 'h', 'l'\n"
	for _, constant := range all {
		text += "\trl"
		for word := range strings.SplitSeq(strings.ToLower(constant.Name), "_") {
			text += strings.ToUpper(word[:1]) + word[1:]
		}
		text += fmt.Sprintf(" = %d\n", constant.Value)
	}
	return text + ")\n"
}

// runtimeTables returns generated source for the runtime: the records' layouts, and govalue's rules for the standard library's types.
func runtimeTables() string {
	var codes, shown []string
	for _, layout := range batch.Layouts {
		codes = append(codes, layout.Codes)
	}
	text := fmt.Sprintf("const rlVariable = %q\nconst rlStandard = %q\nvar rlCodes = %#v\nvar rlSemaphore = rlMarkedSemaphore{mark: %#v}\n",
		Variable, " "+strings.Join(gobin.StandardRoots(), " ")+" ", codes, [16]byte([]byte(SemaphoreMark)))
	text += fmt.Sprintf("const rlSenderNote, rlTestMark = %q, %q\n", SenderNote, TestMark)
	text += "func rlRule(id string) (fields []string, ruled bool) {\n\tswitch id {\n"
	rules := govalue.Rules()
	for _, id := range slices.Sorted(maps.Keys(rules)) {
		text += fmt.Sprintf("\tcase %q:\n\t\treturn %#v, true\n", id, rules[id].Fields)
		if rules[id].Shows {
			shown = append(shown, fmt.Sprintf("id == %q", id))
		}
	}
	return text + "\t}\n\treturn nil, false\n}\nfunc rlShows(id string) bool { return " + strings.Join(shown, " || ") + " }\n"
}
