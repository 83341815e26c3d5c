package main

import (
	"cmp"
	"fmt"
	"math"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/prometheus/procfs"
)

const (
	opening = "<!-- make bench writes from here -->\n"
	closing = "<!-- to here -->\n"
	heading = "\n| Row | Work | Target | Measured | Holds | Hardware |\n|---|---|---|---|---|---|\n"
)

// A row is one performance target in the page's table, with the function that measures it.
type row struct {
	name, work, target string
	measure            func(*check)
}

// A check collects the measured text of one row, and whether the row's target holds.
type check struct {
	run    func(benchmark) (figures, error)
	lines  []string
	missed bool
	err    error
}

// figure returns one figure of a benchmark, or NaN if the benchmark did not give it.
func (s *check) figure(b benchmark, part, unit string) float64 {
	found, err := s.run(b)
	figure, given := found[part][unit]
	if !given {
		s.err = cmp.Or(s.err, err, fmt.Errorf("the benchmark %s gave no %s", strings.TrimSuffix(b.name+"/"+part, "/"), unit))
		return math.NaN()
	}
	return figure
}

// addLine adds a line to the row's measured text, with numbers rounded to three digits. It adds nothing if a number is NaN.
func (s *check) addLine(format string, args ...any) {
	for i, arg := range args {
		if number, is := arg.(float64); is && math.IsNaN(number) {
			return
		} else if is {
			rounded, _ := strconv.ParseFloat(fmt.Sprintf("%.3g", number), 64)
			args[i] = rounded
		}
	}
	s.lines = append(s.lines, fmt.Sprintf(format, args...))
}

// atMost checks a figure against its upper limit, and returns the figure. A cost that is not above zero was lost in the noise.
func (s *check) atMost(limit, figure float64) float64 {
	s.missed = s.missed || figure > limit
	if figure <= 0 {
		s.err = cmp.Or(s.err, fmt.Errorf("a cost of %.3g is noise", figure))
	}
	return figure
}

// atLeast checks a figure against its lower limit, and returns the figure.
func (s *check) atLeast(limit, figure float64) float64 {
	s.atMost(1/limit, 1/figure)
	return figure
}

// measureLine runs the row's benchmarks, and returns its line of the Markdown table. After an error the line still has what was measured.
func (r row) measureLine(run func(benchmark) (figures, error), machine string) (string, error) {
	s := check{run: run}
	r.measure(&s)
	holds := "yes"
	if s.err != nil {
		holds, s.lines = "unknown", append(s.lines, "Not measured: "+strings.NewReplacer("|", `\|`, "<", "&lt;").Replace(s.err.Error()))
	}
	if s.missed {
		holds = "**no**"
	}
	return r.formatLine(strings.Join(s.lines, "<br>"), holds, machine), s.err
}

// formatLine returns the row as a line of the Markdown table.
func (r row) formatLine(measured, holds, machine string) string {
	return fmt.Sprintf("| `%s` | %s | %s | %s | %s | %s |", r.name, r.work, r.target, measured, holds, machine)
}

// pageWithRow reads the page, and returns its text with a new line for the named row. It writes nothing.
func pageWithRow(page, name, line string) (string, error) {
	text, err := os.ReadFile(page)
	if err != nil {
		return "", err
	}
	before, rest, opened := strings.Cut(string(text), opening)
	table, after, closed := strings.Cut(rest, closing)
	if !opened || !closed {
		return "", fmt.Errorf("%s needs the lines %q and %q round its table", page, opening, closing)
	}
	old, lines := strings.Split(table, "\n"), make([]string, len(rows))
	for i, r := range rows {
		lines[i] = r.formatLine("Not measured yet", "unknown", "")
		if r.name == name {
			lines[i] = line
		} else if at := slices.IndexFunc(old, func(l string) bool { return strings.HasPrefix(l, "| `"+r.name+"` |") }); at >= 0 {
			lines[i] = old[at]
		}
	}
	return before + opening + heading + strings.Join(lines, "\n") + "\n\n" + closing + after, nil
}

// hardware describes this machine for the table: its cores, processor model and kernel version.
func hardware() string {
	model := runtime.GOARCH
	if proc, err := procfs.NewDefaultFS(); err == nil {
		if cores, err := proc.CPUInfo(); err == nil && len(cores) > 0 {
			model = cores[0].ModelName
		}
	}
	release, _ := os.ReadFile("/proc/sys/kernel/osrelease")
	version, _, _ := strings.Cut(strings.TrimSpace(string(release)), "-")
	return fmt.Sprintf("%d cores of %s, Linux %s", runtime.NumCPU(), model, version)
}
