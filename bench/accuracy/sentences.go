package main

import (
	"errors"
	"fmt"
	"slices"

	"github.com/rootline/rootline/bench/sentences"
	"github.com/rootline/rootline/render"
	"github.com/rootline/rootline/trace"
)

// checkSentences checks each sentence of a recording's piped report, and of its report without a bound.
func checkSentences(recording *trace.Recording, piped render.Document) (all sentences.Result, err error) {
	whole, err := render.Report(recording, nil, render.Options{})
	if err != nil {
		return all, err
	}
	checker := sentences.New(recording)
	for _, report := range []render.Document{piped, whole} {
		result, err := checker.Check(report.String())
		if err != nil {
			return all, err
		}
		all.Add(result)
	}
	return all, nil
}

func sentenceRows(groups []group) [][]string {
	rows := [][]string{{"", "sentences checked", "false", "unchecked"}}
	for _, g := range groups {
		var sum sentences.Result
		for _, r := range g.results {
			sum.Add(r.Sentences)
		}
		rows = append(rows, []string{g.name, fmt.Sprint(sum.Checked), fmt.Sprint(len(sum.False)), fmt.Sprint(len(sum.Unchecked))})
	}
	return rows
}

// falseSentences returns an error that lists the false sentences, or nil. Those of the unread applications are only counted.
func falseSentences(results []result) error {
	var errs []error
	unread := 0
	for _, r := range results {
		if r.Set == unreadAppSet {
			unread += len(r.Sentences.False)
			continue
		}
		for _, sentence := range slices.Compact(slices.Sorted(slices.Values(r.Sentences.False))) {
			errs = append(errs, fmt.Errorf("%s %s: false: %s", r.Set, r.ID, sentence))
		}
	}
	if unread > 0 {
		errs = append(errs, fmt.Errorf("%s: %d sentences are false", unreadAppSet, unread))
	}
	return errors.Join(errs...)
}
