package main

import (
	"errors"
	"fmt"
	"slices"

	"github.com/rootline/rootline/bench/sentences"
	"github.com/rootline/rootline/diagnose"
	"github.com/rootline/rootline/render"
	"github.com/rootline/rootline/trace"
)

// checkSentences checks each sentence of a recording's piped report, and of its report without a bound.
func checkSentences(recording *trace.Recording, piped render.Document) (all sentences.Result, err error) {
	whole, err := render.Report(recording, nil, render.Options{})
	if err != nil {
		return all, err
	}
	return checkReports(sentences.New(recording), piped.String(), whole.String())
}

// checkTicketSentences checks each sentence of a recording's report on a ticket, and of that report without a bound.
func checkTicketSentences(recording *trace.Recording, ticket, report string) (all sentences.Result, err error) {
	whole, err := render.Report(recording, nil, render.Options{Question: diagnose.Question{Symptom: ticket}})
	if err != nil {
		return all, err
	}
	fits, err := diagnose.New(recording).Fitting(ticket)
	if err != nil {
		return all, err
	}
	checker := sentences.New(recording)
	checker.Symptom = ticket
	for _, fit := range fits.Best {
		checker.Picked = append(checker.Picked, fit.Scenario)
	}
	return checkReports(checker, report, whole.String())
}

// checkReports adds up what a checker finds in some reports.
func checkReports(checker *sentences.Checker, reports ...string) (all sentences.Result, err error) {
	for _, report := range reports {
		result, err := checker.Check(report)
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
