package main

import (
	"archive/zip"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A mavenArtifact is a library that publishes the sources of its JUnit 4 tests. Maven only fetches it: for each fault,
// javac compiles one file.
type mavenArtifact struct {
	coordinates string
	// needs is what the tests need beside JUnit, and skip names the classes among them that are left out.
	needs, skip []string
}

const (
	mainSources = "src/main/java"
	testSources = "src/test/java"
	mainClasses = "target/classes"
	testClasses = "target/test-classes"
	// faultClasses comes first on the class path, so the rest are never touched.
	faultClasses = "target/fault/classes"
	classPath    = faultClasses + ":" + mainClasses + ":" + testClasses + ":src/test/resources:lib/*"
	// The runs are too short for the optimizing compiler to pay.
	quickStart = "-XX:TieredStopAtLevel=1"
)

// prepare fetches and compiles the library and its tests, and maps its lines to their methods.
func (a mavenArtifact) prepare(ctx context.Context, _ *measure, w *workspace) (*checkout, error) {
	if err := a.fetch(ctx, *w); err != nil {
		return nil, err
	}
	compile := func(ctx context.Context, into string, files ...string) error {
		javac := []string{"javac", "-J" + quickStart, "-g", "-nowarn", "-proc:none", "-encoding", "UTF-8", "-cp", classPath, "-d", into}
		_, err := w.run(ctx, append(javac, files...)...)
		return err
	}
	if err := compile(ctx, mainClasses, w.files(mainSources, ".java")...); err != nil {
		return nil, err
	}
	tests := slices.DeleteFunc(w.files(testSources, ".java"), func(file string) bool {
		return slices.Contains(a.skip, stem(file))
	})
	if err := compile(ctx, testClasses, tests...); err != nil {
		return nil, err
	}
	listing, err := w.run(ctx, append([]string{"javap", "-p", "-l"}, w.files(mainClasses, ".class")...)...)
	c := &checkout{
		syntax:    javaSyntax,
		functions: javaFunctions(listing),
		build: func(ctx context.Context, file string) error {
			if err := os.RemoveAll(w.path(faultClasses)); err != nil {
				return err
			}
			return compile(ctx, faultClasses, file)
		},
		test: []string{"java", quickStart, "-Xmx512m", "-ea", "-cp", classPath, "org.junit.runner.JUnitCore"},
	}
	for _, file := range tests {
		if class, isTest := strings.CutSuffix(strings.TrimPrefix(file, testSources+"/"), "Test.java"); isTest {
			c.test = append(c.test, strings.ReplaceAll(class, "/", ".")+"Test")
		}
	}
	return c, err
}

// fetch has Maven download the dependencies into lib, and unpacks the library's sources and test sources in the workspace.
func (a mavenArtifact) fetch(ctx context.Context, w workspace) error {
	pom := "<project><modelVersion>4.0.0</modelVersion><groupId>faults</groupId><artifactId>faults</artifactId><version>1</version>"
	pom += "<dependencies>"
	for _, need := range append([]string{a.coordinates + ":sources", a.coordinates + ":test-sources", "junit:junit:4.13.2"}, a.needs...) {
		parts := strings.Split(need+":", ":")
		pom += fmt.Sprintf("<dependency><groupId>%s</groupId><artifactId>%s</artifactId><version>%s</version><classifier>%s</classifier>"+
			"</dependency>", parts[0], parts[1], parts[2], parts[3])
	}
	if err := os.WriteFile(w.path("pom.xml"), []byte(pom+"</dependencies></project>"), 0o644); err != nil {
		return err
	}
	const goal = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies"
	if _, err := w.run(ctx, "mvn", "-q", "-B", goal, "-DoutputDirectory=lib", "-Dmdep.stripVersion"); err != nil {
		return err
	}
	jar := w.path("lib/" + strings.Split(a.coordinates, ":")[1])
	if err := unpack(jar+"-sources.jar", w.path(mainSources)); err != nil {
		return err
	}
	if err := unpack(jar+"-test-sources.jar", w.path(testSources)); err != nil {
		return err
	}
	// The jar mixes the tests with their data, which they look for in the usual folder.
	return os.Symlink("java", w.path("src/test/resources"))
}

// unpack extracts a jar into a folder, and deletes the jar.
func unpack(jar, into string) error {
	archive, err := zip.OpenReader(jar)
	if err != nil {
		return err
	}
	defer archive.Close()
	if err := os.CopyFS(into, archive); err != nil {
		return err
	}
	return os.Remove(jar)
}

// files returns the sorted paths, relative to the workspace, of the files beneath a folder whose names end with a suffix.
func (w workspace) files(folder, suffix string) (names []string) {
	_ = fs.WalkDir(os.DirFS(w.folder), folder, func(name string, _ fs.DirEntry, err error) error {
		if err == nil && strings.HasSuffix(name, suffix) {
			names = append(names, name)
		}
		return err
	})
	return names
}

var javapLine = regexp.MustCompile(`(?m)^(?:Compiled from "(.*)"|(?:\w+ )*(?:class|interface) ([\w.$]+)|  (?:\S.* )?(\S+)\(|` +
	`  (static) \{\}| +line (\d+):)`)

// javaFunctions maps each line of each source file to its method, from the line tables that javap prints. Static initializers are left out,
// as no test runs them for itself.
func javaFunctions(listing string) map[string]map[int]string {
	functions := map[string]map[int]string{}
	var source, file, class, method string
	for _, match := range javapLine.FindAllStringSubmatch(listing, -1) {
		switch {
		case match[1] != "":
			source = match[1]
		case match[2] != "":
			class = match[2]
			if file = path.Join(mainSources, path.Dir(strings.ReplaceAll(class, ".", "/")), source); functions[file] == nil {
				functions[file] = map[int]string{}
			}
		case match[3] == class:
			method = "<init>"
		case match[5] == "":
			method = match[3]
		case method != "":
			line, _ := strconv.Atoi(match[5])
			functions[file][line] = class + "." + method
		}
	}
	return functions
}
