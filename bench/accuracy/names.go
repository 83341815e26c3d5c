package main

import (
	"slices"

	"github.com/rootline/rootline/bench/cases"
)

// owners returns the declared functions that some functions or closures belong to, without repeats.
func owners(functions []string) (names []string) {
	for _, function := range functions {
		if name := cases.Owner(function); !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// place returns the rank of the first suspect that is an answer, counting from 1, or else 0.
func place(suspects, answer []string) float64 {
	return float64(1 + slices.IndexFunc(suspects, func(name string) bool { return slices.Contains(answer, name) }))
}
