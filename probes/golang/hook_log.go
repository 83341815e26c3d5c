package golang

import (
	"log/slog"
	"slices"
	"strings"

	"github.com/rootline/rootline/bpf"
	"github.com/rootline/rootline/probes/event"
	"github.com/rootline/rootline/symbolize/gotype"
	"github.com/rootline/rootline/symbolize/govalue"
	"github.com/rootline/rootline/trace"
)

var slogRecord = fieldsOf("record", 0, "log/slog.Record", "Message", "Level")

var logHooks = []hook{
	{
		// The line exists only around this callback, which takes the header and adds the message.
		symbols: []string{"log.(*Logger).output"}, callback: true,
		entryFlags: bpf.SiteRemember, exitFlags: bpf.SiteRecall | bpf.SiteBacktrace,
		results: []hookValue{value("line", 0, gotype.String), value("header", recalled+1, gotype.Int)},
		leave:   onLogLine,
	},
	// A logger fills in a record only for a level that is enabled, whatever its handler is.
	{
		symbols:    []string{"log/slog.(*Record).Add"},
		args:       []hookValue{slogRecord, value("args", 1, gotype.SliceOf(gotype.Any))},
		entryFlags: bpf.SiteBacktrace, logs: true, enter: onSlogRecord,
	},
	{
		symbols:    []string{"log/slog.(*Record).AddAttrs"},
		args:       []hookValue{slogRecord, sliceOf("args", 1, "log/slog.Attr")},
		entryFlags: bpf.SiteBacktrace, logs: true, enter: onSlogRecord,
	},
}

// calledBy reports whether a function whose symbol has a prefix is among the nearest callers.
func (h *hit) calledBy(prefix string, nearest int) bool {
	addresses := h.backtrace()
	return slices.ContainsFunc(addresses[:min(nearest, len(addresses))], func(address uint64) bool {
		f := h.process.caller(address).function
		return f != nil && strings.HasPrefix(f.Symbol, prefix)
	})
}

// logLine records a log line as an effect that begins and ends at this hit.
func (h *hit) logLine(effect event.Effect) {
	effect.Begin, effect.Kind = h.begin(), trace.Log
	h.g.current().Effect(effect).End(event.End{Time: h.at, Ending: trace.Returned})
}

// onLogLine records a line that package log has formatted, without its header.
func onLogLine(h *hit, results trace.Value) {
	// slog's default handler writes through here, and its line has been recorded.
	if h.calledBy("log/slog.(*defaultHandler).", 3) {
		return
	}
	line := results.At("line")
	line.Text = strings.TrimSuffix(line.Text[min(int(max(results.At("header").Int(), 0)), len(line.Text)):], "\n")
	h.logLine(event.Effect{Name: govalue.Message(line)})
}

// onSlogRecord records a line of log/slog, with its level and its attributes.
func onSlogRecord(h *hit, args trace.Value) {
	// Handlers add to records too.
	if !h.calledBy("log/slog.(*Logger).log", 1) {
		return
	}
	level := slog.Level(args.At("record", "Level").Int())
	effect := event.Effect{
		Name:       govalue.Message(args.At("record", "Message")),
		Attributes: []trace.Field{{Name: trace.Level, Value: trace.Value{Kind: trace.Symbol, Text: level.String()}}},
	}
	for rest := args.At("args").Items; len(rest) > 0; rest = rest[1:] {
		switch arg := rest[0].Value; {
		case arg.Kind == trace.String && len(rest) > 1:
			rest = rest[1:]
			effect.Args = append(effect.Args, trace.Field{Name: arg.Text, Value: rest[0].Value})
		case arg.At("Key").Kind == trace.String:
			effect.Args = append(effect.Args, trace.Field{Name: arg.At("Key").Text, Value: arg.At("Value")})
		default:
			effect.Args = append(effect.Args, trace.Field{Name: "!BADKEY", Value: arg})
		}
	}
	h.logLine(effect)
}
