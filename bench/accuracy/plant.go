package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const (
	seed = 1
	// maxInFunction keeps a few long functions from making up the sample.
	maxInFunction = 2
)

// What became of a fault. Only one that was caught counts.
const (
	caught   = "caught"
	survived = "survived"
	broken   = "no test ran"
	looped   = "timed out"
)

// An attempt is one planted fault, and what the package's tests made of it.
type attempt struct {
	Fault   fault  `json:"fault"`
	Verdict string `json:"verdict"`
}

// A planting is the faults that were tried in a package, in the order of the draw. It is kept in the cache with their recordings.
type planting struct {
	// Recipe changes with the package's version and the seed.
	Recipe   string    `json:"recipe"`
	Attempts []attempt `json:"trials"`

	folder string
}

// index returns the path of the JSON file in which the planting is saved.
func (p *planting) index() string { return filepath.Join(p.folder, "trials.json") }

// recording returns the path of a fault's recording in the cache.
func (p *planting) recording(f fault) string {
	return filepath.Join(p.folder, f.drawKey(seed)+".rootline")
}

// caught returns the faults that made a test fail.
func (p *planting) caught() (faults []fault) {
	for _, t := range p.Attempts {
		if t.Verdict == caught {
			faults = append(faults, t.Fault)
		}
	}
	return faults
}

// admits reports whether a fault should be tried: it has not been, and its function has fewer than maxInFunction caught faults.
func (p *planting) admits(f fault) bool {
	beside := slices.DeleteFunc(p.caught(), func(other fault) bool { return other.Function != f.Function })
	return len(beside) < maxInFunction && !slices.ContainsFunc(p.Attempts, func(t attempt) bool { return t.Fault == f })
}

// planting loads a package's tried faults from the cache, and plants more until enough have been caught. It deletes the cached faults and
// recordings if the recipe has changed or -record asks for new ones.
func (m *measure) planting(ctx context.Context, s suite) (*planting, error) {
	p := &planting{folder: filepath.Join(m.cache, "planted", s.name)}
	unlock, err := m.lock(s.name)
	if err != nil {
		return p, err
	}
	defer unlock()
	if err := readJSON(p.index(), p); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return p, err
	}
	if recipe := fmt.Sprint(s.source, " seed ", seed); p.Recipe != recipe || m.anew && !m.confirm {
		p.Recipe, p.Attempts = recipe, nil
		if m.cached {
			return p, errNotCached
		}
		if err := os.RemoveAll(p.folder); err != nil {
			return p, err
		}
	}
	if m.cached || len(p.caught()) >= m.faults {
		return p, nil
	}
	return p, m.plant(ctx, s, p)
}

// plant tries faults in the order of the draw, until the tests have caught enough of them. It keeps the recordings of the caught faults,
// and saves the planting after each attempt.
func (m *measure) plant(ctx context.Context, s suite, p *planting) error {
	w, err := newWorkspace(s.name)
	if err != nil {
		return err
	}
	defer w.remove()
	c, err := s.source.prepare(ctx, m, &w)
	if err != nil {
		return err
	}
	start := time.Now()
	if err := m.record(ctx, w, filepath.Join(p.folder, "unchanged.rootline"), nil, c.test); err != nil {
		return fmt.Errorf("the suite must pass without a fault: %w", err)
	}
	// A fixed limit would make a slow machine reject faults that a fast one keeps.
	c.limit = m.timeout + 4*time.Since(start)
	faults, err := c.draw(w)
	if err != nil {
		return err
	}
	for _, f := range faults {
		if !p.admits(f) {
			continue
		}
		verdict, err := m.try(ctx, w, c, f, p.recording(f))
		if err != nil {
			return fmt.Errorf("%s:%d: %w", f.File, f.Line, err)
		}
		if verdict != caught {
			_ = os.Remove(p.recording(f))
		}
		p.Attempts = append(p.Attempts, attempt{f, verdict})
		log.Printf("%s %d/%d: %s at %s:%d %s", s.name, len(p.caught()), m.faults, f.Operator, filepath.Base(f.File), f.Line, verdict)
		if err := writeJSON(p.index(), p); err != nil || len(p.caught()) >= m.faults {
			return err
		}
	}
	return fmt.Errorf("its tests catch only %d faults", len(p.caught()))
}

// draw returns every fault that can be planted, in the order in which to try them.
func (c *checkout) draw(w workspace) (faults []fault, _ error) {
	for _, file := range slices.Sorted(maps.Keys(c.functions)) {
		text, err := os.ReadFile(w.path(file))
		if err != nil {
			return nil, err
		}
		faults = append(faults, c.syntax.faults(file, string(text), c.functions[file])...)
	}
	slices.SortStableFunc(faults, func(a, b fault) int { return strings.Compare(a.drawKey(seed), b.drawKey(seed)) })
	return faults, nil
}
