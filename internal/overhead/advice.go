package overhead

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/rootline/rootline/collector/meter"
	"github.com/rootline/rootline/internal/project"
)

const (
	// Packages are excluded until they make up so much of the probes' time, but none for less than leastShare.
	enoughShare = 0.7
	leastShare  = 0.05
	// leastGain is the part of a run's processor time that excluding must save to be worth advising.
	leastGain = 0.02
)

// Function is the time that the probe has spent on recording the calls of one function.
type Function struct {
	Name  string `json:"function"`
	Short string `json:"short"`
	File  string `json:"file"`
	Line  int    `json:"line"`
	// Package is as --exclude takes it.
	Package string `json:"package"`
	Test    bool   `json:"test,omitempty"`
	Calls   uint64 `json:"calls"`
	// Time is the probe's, and Share its part of all the probes' time.
	Time  time.Duration `json:"probe_ns"`
	Share float64       `json:"share"`
}

// Account fills in Hooks and Functions, the costliest first, from the meter's reading of a whole run.
func (o *Own) Account(reading meter.Reading, packageOf func(meter.Charge) string) {
	o.Hooks = reading.Hooks
	total := probeTime(&reading)
	for _, charge := range hottestFirst(reading.Charges) {
		f := charge.Function
		o.Functions = append(o.Functions, Function{
			Name: f.Name, Short: cmp.Or(f.Short, f.Name), File: f.File, Line: f.Line, Package: packageOf(charge), Test: f.Test,
			Calls: charge.Calls, Time: charge.Time, Share: ratio(charge.Time, total),
		})
	}
}

// probeTotal returns the probes' time for the hooks and all functions.
func (o *Own) probeTotal() time.Duration {
	sum := o.Hooks
	for _, f := range o.Functions {
		sum += f.Time
	}
	return sum
}

// Advise returns the flags that leave out most of a recorded run's cost, or nil. Some of the program's own code always stays.
func Advise(run Run) (flags []string) {
	shares, own := map[string]float64{}, map[string]bool{}
	for _, f := range run.Own.Functions {
		if shares[f.Package] += f.Share; !f.Test {
			own[f.Package] = true
		}
	}
	packages := slices.SortedFunc(maps.Keys(shares), func(a, b string) int {
		return cmp.Or(cmp.Compare(shares[b], shares[a]), cmp.Compare(a, b))
	})
	var excluded []string
	var sum float64
	for _, pkg := range packages {
		if own[pkg] && len(excluded) < len(own)-1 && sum < enoughShare && shares[pkg] >= leastShare {
			excluded, sum = append(excluded, pkg), sum+shares[pkg]
			flags = append(flags, "--exclude", pkg)
		}
	}
	if sum*float64(run.Own.probeTotal()) < leastGain*float64(run.cpu()) {
		return nil
	}
	// A package stands for those beneath it, and the longest match wins.
	var kept []string
	for _, pkg := range slices.Sorted(maps.Keys(shares)) {
		above := func(other string) bool { return project.Within(pkg, other) }
		if !slices.Contains(excluded, pkg) && longestMatch(excluded, above) > longestMatch(kept, above) {
			kept, flags = append(kept, pkg), append(flags, "--include", pkg)
		}
	}
	return flags
}

// longestMatch returns the length of the longest package name that matches, or 0.
func longestMatch(packages []string, matches func(string) bool) (size int) {
	for _, pkg := range packages {
		if matches(pkg) {
			size = max(size, len(pkg))
		}
	}
	return size
}
