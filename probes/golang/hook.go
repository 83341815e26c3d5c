package golang

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/rootline/rootline/bpf"
	"github.com/rootline/rootline/probes/batch"
	"github.com/rootline/rootline/probes/event"
	"github.com/rootline/rootline/probes/golang/plan"
	"github.com/rootline/rootline/symbolize/gobin"
	"github.com/rootline/rootline/symbolize/gotype"
	"github.com/rootline/rootline/symbolize/govalue"
	"github.com/rootline/rootline/trace"
)

// A hook watches a function of the runtime or the standard library. It names registers and fields
// itself, so it needs no debug information. `make matrix` tests each hook on every supported Go.
type hook struct {
	// symbols are the functions, of which a program may have any. A symbol that begins with … matches as a suffix.
	symbols []string
	// matches picks further functions, which are recorded as ordinary calls instead if they are in scope.
	matches func(*gobin.Binary, *gobin.Func) bool
	// callback hooks the function's first indirect call, rather than the function.
	callback bool
	// offStack marks a function that may run on the system's stack, where depths mean nothing.
	offStack bool
	// text is the limit on a text's bytes, or 0 for the default.
	text int
	// logs marks a function whose arguments are for a logger.
	logs bool

	// enter runs at the entry. It may call hit.await to hear of the end, if awaits is set.
	args       []hookValue
	entryFlags uint32
	enter      func(*hit, trace.Value)
	awaits     bool

	// leave runs at each return, whether or not the entry was seen.
	results   []hookValue
	exitFlags uint32
	leave     func(*hit, trace.Value)
}

var hooks = slices.Concat(runtimeHooks, testingHooks, sqlHooks, pgxHooks, serverHooks, clientHooks, bodyHooks, senderHooks, logHooks)

// A hookValue describes one value that a hook reads: its name, its first register, and how to find its type in a program.
type hookValue struct {
	name     string
	register int
	find     func(*gotype.Table) (*gotype.Type, error)
}

// Pseudo-registers for a hookValue.
const (
	recalled = bpf.FrameRecalled / 8
	onStack  = bpf.FrameStack / 8
)

// value returns a hookValue of a fixed type, which begins in the given register.
func value(name string, register int, t *gotype.Type) hookValue {
	return hookValue{name, register, func(*gotype.Table) (*gotype.Type, error) { return t, nil }}
}

// sliceOf returns a hookValue for a slice whose element is the program's type with the given ID.
func sliceOf(name string, register int, id string) hookValue {
	return hookValue{name, register, func(types *gotype.Table) (*gotype.Type, error) {
		t, err := types.Lookup(id)
		if err != nil {
			return nil, err
		}
		return gotype.SliceOf(t), nil
	}}
}

// fieldsOf returns a hookValue for some fields of the struct that a register points at. For a path that begins with "&", the address that
// the field holds is read. A path that begins with "?" may be missing.
func fieldsOf(name string, register int, id string, paths ...string) hookValue {
	return hookValue{name, register, func(types *gotype.Table) (*gotype.Type, error) {
		t, err := types.Lookup(id)
		if err != nil {
			return nil, err
		}
		view := &gotype.Type{Name: t.Name, Kind: t.Kind, Size: t.Size}
		for _, path := range paths {
			f, err := t.Field(strings.TrimLeft(path, "&?"))
			switch {
			case err != nil && path[0] == '?':
				continue
			case err != nil:
				return nil, err
			case path[0] == '&':
				f = gotype.Field{Name: "&" + f.Name, Offset: f.Offset + f.Type.Size - 8, Type: gotype.Word}
			}
			view.Fields = append(view.Fields, f)
		}
		return gotype.PointerTo(view), nil
	}}
}

// address returns a pointer that was read as a word.
func address(v trace.Value) uint64 {
	n, _ := strconv.ParseUint(v.Text, 10, 64)
	return n
}

// isTrue reports whether a decoded bool is true, or a decoded integer is not zero.
func isTrue(v trace.Value) bool { return v.Text == "true" || v.Int() != 0 }

// A boundHook is a hook with the types of one program.
type boundHook struct {
	*hook
	limits        govalue.Limits
	args, results []plan.Slot
}

// watches reports whether the hook applies to a function of an executable.
func (h *hook) watches(b *gobin.Binary, f *gobin.Func) bool {
	if f.Wrapper {
		return false
	}
	return h.matches != nil && h.matches(b, f) || slices.ContainsFunc(h.symbols, func(symbol string) bool {
		ending, loose := strings.CutPrefix(symbol, trace.Ellipsis)
		return f.Symbol == symbol || loose && strings.HasSuffix(f.Symbol, ending)
	})
}

// bind finds the types of a hook's values in one program, and returns their slots.
func bind(values []hookValue, types *gotype.Table) ([]plan.Slot, error) {
	var slots []plan.Slot
	for _, r := range values {
		t, err := r.find(types)
		if err != nil {
			return nil, err
		}
		slots = append(slots, plan.InRegisters(r.name, r.register, t))
	}
	return slots, nil
}

// addHooks adds the sites of every hook that the program has. A hooked function is no longer in scope.
func (p *program) addHooks(builder *plan.Builder) {
	var refused []string
	for i := range hooks {
		for k := range p.binary.Funcs {
			f := &p.binary.Funcs[k]
			if !hooks[i].watches(p.binary, f) || hooks[i].matches != nil && p.functions[f] != nil {
				continue
			}
			if err := p.addHook(builder, &hooks[i], f); err != nil {
				refused = append(refused, fmt.Sprintf("%s (%v)", f.Symbol, err))
				continue
			}
			delete(p.functions, f)
		}
	}
	p.limit(trace.Unrecorded, refused, "tests or effects may be missing, since %s cannot be watched")
}

// addHook adds the sites of one hook on one function. It fails if the types or the instructions that the hook needs cannot be found.
func (p *program) addHook(builder *plan.Builder, h *hook, f *gobin.Func) error {
	args, argsErr := bind(h.args, p.types)
	results, resultsErr := bind(h.results, p.types)
	code, codeErr := p.binary.Code(f)
	if err := cmp.Or(argsErr, resultsErr, codeErr); err != nil {
		return err
	}
	if h.callback {
		if code.Callbacks == nil {
			return errors.New("it makes no indirect call")
		}
		first := slices.MinFunc(code.Callbacks, func(a, b gobin.Callback) int {
			return p.binary.Position(a.Call).Line - p.binary.Position(b.Call).Line
		})
		code = gobin.Code{Entry: first.Call, Returns: []uint64{first.After}}
	}
	limits := plan.EffectLimits(cmp.Or(h.text, batch.GoEffectText), h.logs)
	bound := &boundHook{h, limits, args, results}
	if h.enter != nil || h.entryFlags != 0 {
		reading := plan.Reading{Slots: args, Limits: bound.limits, Bytes: bpf.MaxEvent, Flags: h.entryFlags}
		p.addSites(builder, reading, site{hook: bound, entry: true}, code.Entry)
	}
	if h.leave != nil || h.awaits {
		reading := plan.Reading{Slots: results, Limits: bound.limits, Bytes: bpf.MaxEvent, Flags: h.exitFlags}
		p.addSites(builder, reading, site{hook: bound, exit: true}, code.Returns...)
	}
	return nil
}

// take handles a hit at one of the hook's sites: it runs enter or leave, or ends the awaited call. At a site where the thread waits at
// the gate, it then lets the thread go on.
func (b *boundHook) take(h *hit) {
	if !b.offStack {
		h.g.endFinishedFrames(h)
	}
	switch top := h.g.returningFrame(h); {
	case h.site.entry && b.enter != nil:
		b.enter(h, h.values())
	case h.site.exit && b.leave != nil:
		b.leave(h, h.values())
	case h.site.exit && top != nil && top.done != nil:
		h.g.pop(event.End{Time: h.at, Ending: trace.Returned}, h)
	}
	if h.site.entry && b.entryFlags&bpf.SiteWait != 0 {
		h.process.passGate(h)
	}
}

// values returns what a hook's site read, as a record.
func (h *hit) values() trace.Value {
	b := h.site.hook
	slots := b.results
	if h.site.entry {
		slots = b.args
	}
	return trace.Value{Kind: trace.Record, Items: h.process.program.read(slots, b.limits, h.Memory, h.Bias)}
}

// await pushes a frame for the hooked call, so that done runs when the call ends: with the values that its return read, or with none if
// it never returned. Until then the span, if there is one, is the parent of what the goroutine does.
func (h *hit) await(span event.Span, done func(results trace.Value, end event.End)) {
	h.g.frames = append(h.g.frames, frame{depth: h.Depth, span: span, done: func(returned *hit, end event.End) {
		var results trace.Value
		if returned != nil {
			results = returned.values()
		}
		done(results, end)
	}})
}

// singleResult wraps a value as the single, unnamed result of an effect.
func singleResult(v trace.Value) event.Values {
	return func() []trace.Field { return []trace.Field{{Value: v}} }
}
