package main

import (
	"slices"

	"github.com/rootline/rootline/bench/cases"
)

// owner returns the declared function that a closure, a lambda or a generic instance belongs to.
var owner = cases.Owner

// owners returns the declared functions that some functions or closures belong to, without repeats.
func owners(functions []string) (names []string) {
	for _, function := range functions {
		if name := owner(function); !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// place returns the rank of the first suspect that is an answer, counting from 1, or else 0.
func place(suspects, answer []string) float64 {
	return float64(1 + slices.IndexFunc(suspects, func(name string) bool { return slices.Contains(answer, name) }))
}
