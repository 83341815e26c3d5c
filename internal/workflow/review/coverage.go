package review

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rootline/rootline/diagnose/compare"
	"github.com/rootline/rootline/internal/project"
	"github.com/rootline/rootline/trace"
)

// A coverage says which functions a recording ran.
type coverage struct {
	*trace.Recording
	// byFile has the functions by their files. installed has those of installed copies, by [project.Change.Module].
	byFile, installed map[string][]*trace.Function
	// paired has those that ran in a scenario which the other recording has too.
	paired map[trace.FunctionID]bool
}

// newCoverage indexes a recording's functions by file and by installed module. None is marked as paired yet.
func newCoverage(r *trace.Recording) *coverage {
	c := &coverage{r, map[string][]*trace.Function{}, map[string][]*trace.Function{}, map[trace.FunctionID]bool{}}
	for _, f := range r.Functions() {
		c.byFile[f.File] = append(c.byFile[f.File], f)
		if name := installedAs(f); name != "" {
			c.installed[name] = append(c.installed[name], f)
		}
	}
	return c
}

// addPaired marks the functions that ran in a scenario which both sides have.
func (c *coverage) addPaired(scenario *trace.Scenario) error {
	coverages, err := c.Coverage(scenario.ID)
	for _, covered := range coverages {
		c.paired[covered.Function] = true
	}
	return err
}

func (c *coverage) isPaired(f *trace.Function) bool { return c.paired[f.ID] }

// find returns the recorded functions for a declaration, including those that ran from an installed copy of its module.
func (c *coverage) find(d project.Declared, module string) []*trace.Function {
	return slices.DeleteFunc(slices.Concat(c.byFile[d.File], c.installed[module]), func(f *trace.Function) bool {
		name := f.Name[strings.LastIndexByte(f.Name, '.')+1:]
		matches := name == d.Name && d.First <= f.Line && f.Line <= d.Last || isCompiledFrom(f, c.Source(f.ID), d)
		return !matches
	})
}

// noteUncomparedChanges names each changed function that was not compared, in NotRun or in Uncompared.
func (r *Result) noteUncomparedChanges(changed []project.Change, scope *project.Scope, old, now *trace.Recording) error {
	pairs, err := compare.Pairs(old, now)
	if err != nil {
		return err
	}
	before, after := newCoverage(old), newCoverage(now)
	for _, pair := range pairs {
		if pair.Old == nil || pair.New == nil {
			continue
		}
		if err := before.addPaired(pair.Old); err != nil {
			return err
		}
		if err := after.addPaired(pair.New); err != nil {
			return err
		}
	}
	var excluded, stale, oneSided []string
	for _, change := range changed {
		place := trace.Function{
			Name: strings.TrimPrefix(change.Within+"."+change.Name, "."), Location: trace.Location{File: change.File, Line: change.First},
		}
		label := fmt.Sprintf("%s (%s)", place.Name, place.Where())
		ran := after.find(change.Declared, change.Module)
		var ranBefore []*trace.Function
		for _, d := range change.Before {
			ranBefore = append(ranBefore, before.find(d, change.Module)...)
		}
		switch {
		case slices.ContainsFunc(ran, func(f *trace.Function) bool { return f.Test }):
			// An edited test is compared as a scenario.
		case ranOneCopy(before, after, change):
			stale = append(stale, label)
		case len(ran) == 0 && slices.ContainsFunc(change.Packages, func(name string) bool { return !scope.Contains(name, true) }):
			excluded = append(excluded, label)
		case len(ran)+len(ranBefore) == 0:
			r.NotRun = append(r.NotRun, place)
		case len(change.Before) > 0 && (!slices.ContainsFunc(ran, after.isPaired) || !slices.ContainsFunc(ranBefore, before.isPaired)):
			oneSided = append(oneSided, label)
		}
	}
	if failsWithoutScenarios(old) && failsWithoutScenarios(now) {
		r.Uncompared = append(r.Uncompared,
			"the command fails on both sides without running a test or serving a request, so it may have stopped early")
	}
	r.addUncompared(oneSided, "%s changed, and no scenario ran it on both sides")
	r.addUncompared(excluded, "%s changed, and --exclude leaves it out of the recording")
	r.addUncompared(stale, "%s changed, but both sides ran the same installed copy; "+
		"install the project for editing, as with `pip install -e .`")
	r.addUncompared(workingTreeFiles(old, scope.Project, changed), "the base's run used the working tree's %s, and not its own")
	return nil
}

// failsWithoutScenarios reports whether a command exited with an error without running a test or serving a request.
func failsWithoutScenarios(r *trace.Recording) bool {
	return r.Exit != nil && r.Exit.Code != 0 &&
		!slices.ContainsFunc(r.Scenarios, func(s *trace.Scenario) bool { return s.Kind != trace.Program })
}

// addUncompared adds one sentence about some functions, in the plural if there are several.
func (r *Result) addUncompared(names []string, format string) {
	if len(names) > 1 {
		format = strings.TrimSpace(strings.Replace(format+" ", " it ", " them ", 1))
	}
	if len(names) > 0 {
		r.Uncompared = append(r.Uncompared, fmt.Sprintf(format, someOf(names)))
	}
}

// ranOneCopy reports whether both sides ran the same installed copy of an edited function.
func ranOneCopy(before, after *coverage, change project.Change) bool {
	sources := func(c *coverage) (texts []string) {
		for _, f := range c.installed[change.Module] {
			if source := c.Source(f.ID); source != nil && strings.HasSuffix(f.Name, strings.TrimSuffix("."+change.Within, ".")+"."+change.Name) {
				texts = append(texts, strings.Join(source.Lines, "\n"))
			}
		}
		slices.Sort(texts)
		return slices.Compact(texts)
	}
	now := sources(after)
	return len(now) > 0 && slices.Equal(now, sources(before))
}

// workingTreeFiles returns the working tree's files with changes in them that the base's run executed.
func workingTreeFiles(old *trace.Recording, home *project.Project, changed []project.Change) (files []string) {
	for _, f := range old.Functions() {
		name, within := home.Relative(f.File)
		if within && !slices.Contains(files, name) && slices.ContainsFunc(changed, func(c project.Change) bool { return c.File == name }) {
			files = append(files, name)
		}
	}
	return files
}
