// Accuracy measures how often Rootline names the function that holds a bug. docs/accuracy.md gives the method.
//
// Run it from the repository's root. Recordings are kept, so a second run only scores them again.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"
)

// The sets of cases.
const (
	realSet     = "real"
	aloneSet    = "alone"
	tuningSet   = "tuning"
	heldBackSet = "held-back"
	serviceSet  = "services"
	ticketSet   = "tickets"
	correctSet  = "correct"

	appSet        = "apps"
	unreadAppSet  = "apps-unread"
	correctAppSet = "apps-correct"
)

var allSets = []string{realSet, aloneSet, tuningSet, heldBackSet, serviceSet, ticketSet, correctSet, appSet, unreadAppSet, correctAppSet}

// A measure holds the flags of one run of the benchmark, and its methods record and score the cases. Its paths are absolute.
type measure struct {
	root, rootline, cache, out string
	sets                       []string
	only                       *regexp.Regexp
	anew, cached, ablate       bool
	confirm                    bool
	faults, jobs               int
	timeout                    time.Duration
}

// A job records and scores one bug, or one package's faults. Jobs may run in parallel.
type job struct {
	name string
	do   func(context.Context) ([]result, error)
}

func main() {
	log.SetFlags(0)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	m, err := configure()
	if err == nil {
		err = m.run(ctx)
	}
	if err != nil {
		log.Fatal(err)
	}
}

// configure parses and checks the command line's flags.
func configure() (*measure, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return nil, err
	}
	m := &measure{root: "."}
	sets := flag.String("sets", strings.Join(allSets, ","), "the sets to score")
	only := flag.String("only", "", "take only the bugs and packages whose name matches this `expression`")
	flag.StringVar(&m.rootline, "rootline", "bin/rootline", "the `program` that records, and diagnoses the services")
	flag.StringVar(&m.cache, "cache", filepath.Join(cache, "rootline", "accuracy"), "the `folder` of the recordings")
	flag.StringVar(&m.out, "out", "bin/accuracy.jsonl", "the `file` for each case's result")
	flag.BoolVar(&m.anew, "record", false, "record anew what is in the cache")
	flag.BoolVar(&m.cached, "cached", false, "record nothing, and leave out what is not in the cache")
	flag.BoolVar(&m.ablate, "ablate", true, "also rank without each signal in turn")
	flag.BoolVar(&m.confirm, "confirm", false, "score recordings with experiments, in the sets that have failing tests")
	flag.IntVar(&m.faults, "faults", 26, "how many faults count in each package")
	flag.IntVar(&m.jobs, "jobs", 2, "how many bugs or packages to work on at once")
	flag.DurationVar(&m.timeout, "timeout", 15*time.Second, "how long a suite may take with a fault, beyond four times its time without")
	flag.Parse()

	m.sets = strings.Split(*sets, ",")
	for _, set := range m.sets {
		if !slices.Contains(allSets, set) {
			return nil, fmt.Errorf("there is no set %q: choose among %s", set, strings.Join(allSets, ", "))
		}
	}
	if m.confirm {
		m.sets = slices.DeleteFunc(m.sets, func(set string) bool {
			return slices.Contains([]string{aloneSet, ticketSet, correctSet, correctAppSet}, set)
		})
	}
	if m.anew && m.cached {
		return nil, errors.New("-record and -cached exclude each other")
	}
	if m.only, err = regexp.Compile(*only); err != nil {
		return nil, err
	}
	for _, path := range []*string{&m.root, &m.rootline, &m.cache, &m.out} {
		if *path, err = filepath.Abs(*path); err != nil {
			return nil, err
		}
	}
	return m, nil
}

// wants reports whether -sets chose any of the given sets.
func (m *measure) wants(sets ...string) bool {
	return slices.ContainsFunc(sets, func(set string) bool { return slices.Contains(m.sets, set) })
}

// run runs the chosen jobs in parallel, prints the tables, and writes each case's result to the -out file. It returns the errors of the
// cases that could not be scored.
func (m *measure) run(ctx context.Context) error {
	realJobs, realErr := m.realJobs()
	serviceJobs, serviceErr := m.serviceJobs()
	appJobs, appErr := m.appJobs()
	jobs := slices.Concat(realJobs, m.plantedJobs(), serviceJobs, appJobs)
	jobs = slices.DeleteFunc(jobs, func(j job) bool { return !m.only.MatchString(j.name) })

	found, errs := make([][]result, len(jobs)), make([]error, len(jobs))
	var group sync.WaitGroup
	slots := make(chan struct{}, max(m.jobs, 1))
	for i, j := range jobs {
		if slots <- struct{}{}; ctx.Err() != nil {
			break
		}
		group.Go(func() {
			defer func() { <-slots }()
			var err error
			if found[i], err = j.do(ctx); err != nil && !errors.Is(err, errNotCached) {
				errs[i] = fmt.Errorf("%s: %w", j.name, err)
			}
		})
	}
	group.Wait()

	results := slices.DeleteFunc(slices.Concat(found...), func(r result) bool { return !m.wants(r.Set) })
	if len(results) == 0 {
		errs = append(errs, errors.New("no case was scored"))
	}
	fmt.Print(tables(results))
	return errors.Join(realErr, serviceErr, appErr, errors.Join(errs...), ctx.Err(), falseSentences(results), writeResults(m.out, results))
}
