package main

import (
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/docker/go-units"

	"github.com/rootline/rootline/internal/workflow/measure"
	"github.com/rootline/rootline/render"
	"github.com/rootline/rootline/trace"
)

// overheadReport takes the flags with which the command was recorded.
func overheadReport(o *measure.Summary, flags []string) string {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 3, ' ', 0)
	fmt.Fprintf(table, "%s\nMedians of %d rounds, with the least and the most\n\n", render.ShellWords(o.Command), o.Rounds)
	fmt.Fprintf(table, "\tPlain\tRecorded\tSlowdown\n")
	fmt.Fprintf(table, "Wall time\t%s\t%s\t%s\n", seconds(o.Plain.Wall.Median), seconds(o.Recorded.Wall.Median), times(o.Slowdown.Wall))
	fmt.Fprintf(table, "CPU time\t%s\t%s\t%s\n", seconds(o.Plain.CPU.Median), seconds(o.Recorded.CPU.Median), times(o.Slowdown.CPU))
	fmt.Fprintf(table, "Memory\t%s\t%s\tand %s in the collector\n", size(o.Plain.Memory), size(o.Recorded.Memory), size(o.CollectorMemory))
	fmt.Fprintf(table, "Written\t\t%s\tfor %d calls\n", size(o.Written), o.Calls)

	fmt.Fprintf(table, "\nThe added CPU time\n")
	all := o.Split.Probe + o.Split.Kernel + o.Split.Collector
	for _, part := range []struct {
		name, where string
		time        float64
	}{
		{"probe", "in the command's own processes", o.Split.Probe},
		{"kernel", "for those: traps, BPF and system calls", o.Split.Kernel},
		{"collector", "Rootline itself, from its start to its report", o.Split.Collector},
	} {
		fmt.Fprintf(table, "  %s\t%s\t%s\t%s\n", part.name, seconds(part.time), percent(part.time/all), part.where)
	}

	if len(o.Functions) > 0 {
		fmt.Fprintf(table, "\nWhat costs the probe most, by estimate\n")
		for _, f := range o.Functions {
			if f.Share >= 0.005 {
				where := trace.Location{File: endOf(f.File), Line: f.Line}.Where()
				fmt.Fprintf(table, "  %s\t%s\t%s\t%s\n", percent(f.Share), trace.Printable(f.Short), calls(f.Calls), trace.Printable(where))
			}
		}
		if o.HookShare >= 0.005 {
			fmt.Fprintf(table, "  %s\thooks\t\ton SQL, HTTP, logs, tests and the loading of code\n", percent(o.HookShare))
		}
		fmt.Fprintf(table, "\n%s", advice(o, flags))
	}
	for _, note := range o.Notes {
		fmt.Fprintf(table, "Note: %s\n", note)
	}
	table.Flush()
	return text.String()
}

func advice(o *measure.Summary, flags []string) string {
	const ceiling = "--max-overhead mutes single functions as they get hot.\n"
	if o.Exclude == nil {
		return "No package is worth excluding; " + ceiling
	}
	command := slices.Concat([]string{"rootline", "run"}, flags, o.Exclude.Flags, []string{"--"}, o.Command)
	return fmt.Sprintf("Without the costliest packages it was %s in wall time and %s in CPU time, and wrote %s:\n  %s\n",
		times(o.Exclude.Slowdown.Wall), times(o.Exclude.Slowdown.CPU), size(o.Exclude.Written), render.ShellWords(command))
}

// endOf shortens the path of a file outside the project.
func endOf(file string) string {
	if parts := strings.Split(file, "/"); parts[0] == "" && len(parts) > 4 {
		return "…/" + strings.Join(parts[len(parts)-2:], "/")
	}
	return file
}

func seconds(s float64) string {
	return time.Duration(s * float64(time.Second)).Round(time.Millisecond).String()
}

func times(s measure.Spread) string {
	return fmt.Sprintf("%.2fx (%.2f to %.2f)", s.Median, s.Least, s.Most)
}

func size(bytes int64) string { return units.HumanSizeWithPrecision(float64(bytes), 3) }

func percent(share float64) string { return fmt.Sprintf("%3.0f%%", 100*share) }

func calls(count uint64) string {
	if count == 1 {
		return "1 call"
	}
	return fmt.Sprintf("%d calls", count)
}
