// Package cases reads the bugs that are kept in the repository, and holds what the measures over them share.
package cases

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
)

// A Case is one bug, as its case.json describes it.
type Case struct {
	ID, Language, Kind string
	// Package is the library that has the bug, at the version Buggy. It is empty for a bug that is planted in a service.
	Package, Buggy   string
	Command, Include []string
	Python           string
	Failing, Ticket  string
	Answer           []Answer
	// Edits plant a slip in a large application.
	Edits []Edit

	Folder string `json:"-"`
}

// An Edit removes some lines of a released file, from Line on, and inserts others in their place. Lines count from 1.
type Edit struct {
	File         string
	Line, Remove int
	Insert       []string
}

// An Answer is a function that holds the bug.
type Answer struct{ Function, File string }

// Read returns the cases in the folders that match a pattern.
func Read(pattern string) ([]Case, error) {
	paths, err := filepath.Glob(filepath.Join(pattern, "case.json"))
	if err != nil {
		return nil, err
	}
	if len(paths) == 0 {
		return nil, fmt.Errorf("there is no case in %s", pattern)
	}
	all := make([]Case, len(paths))
	for i, path := range paths {
		data, err := os.ReadFile(path)
		if err == nil {
			err = json.Unmarshal(data, &all[i])
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		all[i].Folder = filepath.Dir(path)
	}
	return all, nil
}

// App is the folder of the correct program, to which a service bug's patches apply.
func (c Case) App() string { return filepath.Join(c.Folder, "..", "..", "app") }

// Wilson returns the 95% Wilson confidence interval of the proportion hits/total.
func Wilson(hits, total float64) (low, high float64) {
	const z = 1.96
	centre := (hits + z*z/2) / (total + z*z)
	half := z * math.Sqrt(hits*(total-hits)/total+z*z/4) / (total + z*z)
	return math.Abs(centre - half), centre + half
}
