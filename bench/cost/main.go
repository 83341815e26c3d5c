// Cost runs the benchmarks behind each target of docs/performance.md, and rewrites that page's table.
package main

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"slices"
	"strings"
	"time"
)

func main() {
	log.SetFlags(0)
	page := flag.String("page", "docs/performance.md", "the `file` that has the table")
	only := flag.String("rows", "", "measure and rewrite only these rows, with commas between their `names`")
	short := flag.Bool("short", false, "do a twentieth of the work to show that each row can be measured, and write nothing")
	flag.Parse()
	if err := run(*page, *only, *short); err != nil {
		log.Fatal(err)
	}
}

// run measures the chosen rows, prints each, and unless short is set writes each into the page's table. It goes on after a row that could
// not be measured, and returns those errors.
func run(page, only string, short bool) error {
	chosen, err := chooseRows(only)
	if err != nil {
		return err
	}
	// A page without its marks is better found now than after the measuring.
	if _, err := pageWithRow(page, "", ""); err != nil {
		return err
	}
	results, machine := results{short: short, done: map[benchmark]result{}}, hardware()
	var failures error
	for _, r := range chosen {
		start := time.Now()
		line, err := r.measureLine(results.of, machine)
		if err != nil {
			failures = errors.Join(failures, fmt.Errorf("%s was not measured: %w", r.name, err))
		}
		fmt.Printf("%s\nThat took %.0f s.\n\n", line, time.Since(start).Seconds())
		if short {
			continue
		}
		text, err := pageWithRow(page, r.name, line)
		if err == nil {
			err = os.WriteFile(page, []byte(text), 0o644)
		}
		if err != nil {
			return err
		}
	}
	return failures
}

// chooseRows returns the rows that a comma-separated list names, or all rows for an empty list.
func chooseRows(only string) (chosen []row, err error) {
	if only == "" {
		return rows, nil
	}
	var names []string
	for _, r := range rows {
		names = append(names, r.name)
	}
	for name := range strings.SplitSeq(only, ",") {
		i := slices.Index(names, name)
		if i < 0 {
			return nil, fmt.Errorf("there is no row %q; there are %s", name, strings.Join(names, ", "))
		}
		chosen = append(chosen, rows[i])
	}
	return chosen, nil
}
