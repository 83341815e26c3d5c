package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strings"

	"golang.org/x/perf/benchfmt"
)

// A benchmark names a Go benchmark or sub-benchmark, and how many rounds it gets.
type benchmark struct {
	pkg, name string
	rounds    int
}

// figures holds a benchmark's measurements, by the name of the sub-benchmark and then by unit.
type figures map[string]map[string]float64

// A result is the cached outcome of running one benchmark.
type result struct {
	figures figures
	err     error
}

// results caches the outcomes of benchmarks, so that each runs once however many rows need it.
type results struct {
	short bool
	done  map[benchmark]result
}

// of returns a benchmark's figures, and runs the benchmark if this is the first request for them.
func (r results) of(b benchmark) (figures, error) {
	if _, done := r.done[b]; !done {
		found, err := b.run(r.short)
		r.done[b] = result{found, err}
	}
	return r.done[b].figures, r.done[b].err
}

// run runs the benchmark with `go test`, echoes its output, and returns its figures. A skipped benchmark is an error.
func (b benchmark) run(short bool) (figures, error) {
	if short {
		b.rounds = 1
	}
	// Without -v, a benchmark that is skipped does not say why.
	cmd := exec.Command("go", "test", b.pkg, "-v", "-run", "^$", "-bench", "^Benchmark"+strings.ReplaceAll(b.name, "/", "$/^")+"$",
		fmt.Sprintf("-benchtime=%dx", b.rounds), fmt.Sprintf("-short=%t", short), "-timeout=0")
	var output bytes.Buffer
	cmd.Stdout = io.MultiWriter(os.Stdout, &output)
	cmd.Stderr = cmd.Stdout
	err := cmd.Run()
	found := b.parseFigures(output.Bytes())
	if err != nil || len(found) == 0 || bytes.Contains(output.Bytes(), []byte("--- SKIP")) {
		return nil, errors.New(cmp.Or(failureReason(output.String()), "the benchmark "+b.name+" gave no figures"))
	}
	return found, nil
}

var processors = regexp.MustCompile(`-\d+$`)

// parseFigures extracts the benchmark's measurements from the output of `go test -bench`.
func (b benchmark) parseFigures(output []byte) figures {
	found := figures{}
	for reader := benchfmt.NewReader(bytes.NewReader(output), b.name); reader.Scan(); {
		line, is := reader.Result().(*benchfmt.Result)
		if !is {
			continue
		}
		part := strings.TrimPrefix(strings.TrimPrefix(processors.ReplaceAllString(line.Name.String(), ""), b.name), "/")
		found[part] = map[string]float64{}
		for _, v := range line.Values {
			// The reader turns nanoseconds into seconds, and megabytes into bytes.
			found[part][cmp.Or(v.OrigUnit, v.Unit)] = cmp.Or(v.OrigValue, v.Value)
		}
	}
	return found
}

// complaint matches why a benchmark gave no figures, in the output of testify, a skip or the compiler.
var complaint = regexp.MustCompile(`(?m)(?:^\s+Error: |\.go:\d+:(?:\d+:)? )[ \t]*(\S.*(?:\n {8}\t +\t\S.*)?)`)

// failureReason returns the first error or skip message in the output of `go test`, on one short line, or "".
func failureReason(output string) string {
	match := complaint.FindStringSubmatch(output)
	if match == nil {
		return ""
	}
	return fmt.Sprintf("%.200s", strings.Join(strings.Fields(match[1]), " "))
}
