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

// overheadReport formats the measurements of `rootline overhead` as text. flags are those with which the command was recorded.
func overheadReport(o *measure.Summary, flags []string) string {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 3, ' ', 0)
	fmt.Fprintf(table, "%s\nMedians of %d rounds, with the least and the most\n\n", render.ShellWords(o.Command), o.Rounds)
	fmt.Fprintf(table, "\tPlain\tRecorded\tSlowdown\n")
	fmt.Fprintf(table, "Wall time\t%s\t%s\t%s\n",
		formatSeconds(o.Plain.Wall.Median), formatSeconds(o.Recorded.Wall.Median), formatSlowdown(o.Slowdown.Wall))
	fmt.Fprintf(table, "CPU time\t%s\t%s\t%s\n",
		formatSeconds(o.Plain.CPU.Median), formatSeconds(o.Recorded.CPU.Median), formatSlowdown(o.Slowdown.CPU))
	fmt.Fprintf(table, "Memory\t%s\t%s\tand %s in the collector\n",
		formatBytes(o.Plain.Memory), formatBytes(o.Recorded.Memory), formatBytes(o.CollectorMemory))
	fmt.Fprintf(table, "Written\t\t%s\tfor %d calls\n", formatBytes(o.Written), o.Calls)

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
		fmt.Fprintf(table, "  %s\t%s\t%s\t%s\n", part.name, formatSeconds(part.time), formatPercent(part.time/all), part.where)
	}

	if len(o.Functions) > 0 {
		fmt.Fprintf(table, "\nWhat costs the probe most, by estimate\n")
		for _, f := range o.Functions {
			if f.Share >= 0.005 {
				where := trace.Location{File: shortenOutsidePath(f.File), Line: f.Line}.Where()
				fmt.Fprintf(table, "  %s\t%s\t%s\t%s\n",
					formatPercent(f.Share), trace.Printable(f.Short), formatCalls(f.Calls), trace.Printable(where))
			}
		}
		if o.HookShare >= 0.005 {
			fmt.Fprintf(table, "  %s\thooks\t\ton SQL, HTTP, logs, tests and the loading of code\n", formatPercent(o.HookShare))
		}
		fmt.Fprintf(table, "\n%s", excludeAdvice(o, flags))
	}
	for _, note := range o.Notes {
		fmt.Fprintf(table, "Note: %s\n", note)
	}
	table.Flush()
	return text.String()
}

// excludeAdvice returns the report's lines on which packages to exclude, with the command that does so and its measured slowdown.
func excludeAdvice(o *measure.Summary, flags []string) string {
	const ceiling = "--max-overhead mutes single functions as they get hot.\n"
	if o.Exclude == nil {
		return "No package is worth excluding; " + ceiling
	}
	command := slices.Concat([]string{"rootline", "run"}, flags, o.Exclude.Flags, []string{"--"}, o.Command)
	return fmt.Sprintf("Without the costliest packages it was %s in wall time and %s in CPU time, and wrote %s:\n  %s\n",
		formatSlowdown(o.Exclude.Slowdown.Wall), formatSlowdown(o.Exclude.Slowdown.CPU), formatBytes(o.Exclude.Written),
		render.ShellWords(command))
}

// shortenOutsidePath cuts a long absolute path, which is that of a file outside the project, to its last two parts.
func shortenOutsidePath(file string) string {
	if parts := strings.Split(file, "/"); parts[0] == "" && len(parts) > 4 {
		return "…/" + strings.Join(parts[len(parts)-2:], "/")
	}
	return file
}

func formatSeconds(s float64) string {
	return time.Duration(s * float64(time.Second)).Round(time.Millisecond).String()
}

func formatSlowdown(s measure.Spread) string {
	return fmt.Sprintf("%.2fx (%.2f to %.2f)", s.Median, s.Least, s.Most)
}

func formatBytes(bytes int64) string { return units.HumanSizeWithPrecision(float64(bytes), 3) }

func formatPercent(share float64) string { return fmt.Sprintf("%3.0f%%", 100*share) }

func formatCalls(count uint64) string {
	if count == 1 {
		return "1 call"
	}
	return fmt.Sprintf("%d calls", count)
}
