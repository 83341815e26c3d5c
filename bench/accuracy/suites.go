package main

import (
	"context"
	"time"
)

// A suite is a public package with its own tests, in which faults are planted by mutation.
type suite struct {
	name, set, language string
	source              source
}

// A source knows how to fetch and build one package.
type source interface {
	// prepare fills an empty workspace and builds what is in it.
	prepare(ctx context.Context, m *measure, w *workspace) (*checkout, error)
}

// A checkout describes a fetched and built package: where faults can be planted, and how to rebuild and test it.
type checkout struct {
	syntax syntax
	// functions has the function of each line of each file, tests aside. The language's own tools name them, and not Rootline.
	functions map[string]map[int]string
	// build, where the test command is not enough, brings a changed file into effect and forgets the one before.
	build func(ctx context.Context, file string) error
	test  []string
	// limit is how long the tests may take with a fault.
	limit time.Duration
}

// The packages that are held back have none of the real bugs, on which the engine is tuned too.
var suites = []suite{
	{"semver", tuningSet, "go", goModule{"github.com/Masterminds/semver/v3@v3.4.0"}},
	{"tinydb", tuningSet, "python", pythonPackage{"tinydb==4.8.2", "tinydb", "tests"}},
	{"commons-csv", tuningSet, "java", mavenArtifact{
		coordinates: "org.apache.commons:commons-csv:1.5",
		needs:       []string{"commons-io:commons-io:2.5", "org.apache.commons:commons-lang3:3.6"},
		// These take minutes or need a database.
		skip: []string{"CSVPrinterTest", "PerformanceTest", "CSVBenchmark"},
	}},
	{"mux", heldBackSet, "go", goModule{"github.com/gorilla/mux@v1.8.1"}},
	{"voluptuous", heldBackSet, "python", pythonPackage{"voluptuous==0.15.2", "voluptuous", "voluptuous/tests/tests.py"}},
	{"commons-cli", heldBackSet, "java", mavenArtifact{coordinates: "commons-cli:commons-cli:1.5.0"}},
}
