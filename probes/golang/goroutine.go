package golang

import (
	"slices"

	"github.com/rootline/rootline/bpf"
	"github.com/rootline/rootline/probes/event"
	"github.com/rootline/rootline/trace"
)

// A goroutine mirrors the calls that are open on one goroutine's stack.
type goroutine struct {
	// origin is the span that started the goroutine.
	origin event.Span
	frames []frame
	// unwinds holds the panics and the Goexit that are under way, oldest first.
	unwinds []unwind
	// formatting is the depth of a call that is putting a failure into words, or zero. The String and
	// Error methods beneath it run only because of the failure, and would look like its cause.
	formatting uint32
	// previous is the cookie of the last event.
	previous bpf.Cookie

	// The goroutines that this goroutine starts inherit these fields.
	test   *test
	socket event.Socket

	// These fields carry what one hook learned to the next.
	message   *message
	statement *statement
	rows      *rows
	fetching  *rows
	request   event.Span
	// closingBatch says that a batch of pgx is being closed for the first time.
	closingBatch bool
}

// A frame is an open call of a function in scope, or of a hook.
type frame struct {
	depth    uint32
	function *function
	// span is nil for a hook that is the parent of nothing.
	span   event.Span
	path   []trace.Edge
	caught []trace.Error
	// done ends a hook's frame. The hit is nil unless the hook's function returned.
	done func(*hit, event.End)
}

// An unwind is a panic or a Goexit that is under way.
type unwind struct {
	depth uint32
	// thrown is nil for Goexit.
	thrown *trace.Error
	// by is the call that was running.
	by event.Span
}

// isDuplicate reports whether an event is the older link's copy of the one before it.
func (g *goroutine) isDuplicate(e *bpf.Event) bool {
	previous := g.previous
	g.previous = e.Cookie
	return e.Site == previous.Site && int16(e.Generation-previous.Generation) < 0
}

// current returns the span that is the parent of whatever begins now: the innermost open span, or else the goroutine's origin.
func (g *goroutine) current() event.Span {
	if top := g.innermost(); top != nil {
		return top.span
	}
	return g.origin
}

// innermost returns the last frame that has a span, or nil.
func (g *goroutine) innermost() *frame {
	for i := len(g.frames) - 1; i >= 0; i-- {
		if g.frames[i].span != nil {
			return &g.frames[i]
		}
	}
	return nil
}

func (g *goroutine) top() *frame {
	if len(g.frames) == 0 {
		return nil
	}
	return &g.frames[len(g.frames)-1]
}

// returningFrame returns the frame that an exit belongs to, or nil if its entry was not seen.
func (g *goroutine) returningFrame(h *hit) *frame {
	if top := g.top(); top != nil && top.depth == h.Depth {
		return top
	}
	return nil
}

// endFinishedFrames ends the frames that an event shows to be gone.
func (g *goroutine) endFinishedFrames(h *hit) {
	for top := g.top(); top != nil; top = g.top() {
		if top.depth < h.Depth || top.depth == h.Depth && (!h.site.entry || h.loopsBack()) {
			break
		}
		g.pop(event.End{Time: h.at, Ending: trace.Unseen}, nil)
	}
	g.unwind(h)
}

// unwind ends the frames that a panic or Goexit has passed. They are still on the stack while
// deferred calls run, but those calls belong to the function that deferred them.
func (g *goroutine) unwind(h *hit) {
	for top := g.top(); top != nil && top.depth > h.Deferring && top.depth <= h.Unwinding; top = g.top() {
		g.pop(g.unwoundEnd(h), nil)
	}
}

// unwoundEnd returns the end of a frame that is being unwound.
func (g *goroutine) unwoundEnd(h *hit) event.End {
	end := event.End{Time: h.at, Ending: trace.Unseen}
	if len(g.unwinds) > 0 {
		end.Ending, end.Error = trace.Threw, g.unwinds[len(g.unwinds)-1].thrown
		if end.Error == nil {
			end.Ending = trace.Abandoned
		}
	}
	return end
}

// pop removes the top frame and ends its span. returned is the hit at the function's return, or nil if it did not return.
func (g *goroutine) pop(end event.End, returned *hit) {
	top := *g.top()
	g.frames = slices.Delete(g.frames, len(g.frames)-1, len(g.frames))
	top.end(end, returned)
}

// popAll ends every open frame, innermost first.
func (g *goroutine) popAll(end event.End) {
	for len(g.frames) > 0 {
		g.pop(end, nil)
	}
}

// drop ends the frames of one function, wherever they are on the stack.
func (g *goroutine) drop(f *function, end event.End) {
	for i := len(g.frames) - 1; i >= 0; i-- {
		if g.frames[i].function == f {
			g.frames[i].end(end, nil)
		}
	}
	g.frames = slices.DeleteFunc(g.frames, func(open frame) bool { return open.function == f })
}

// end ends the frame's span with its path and the panics that it recovered. A hook's frame calls done instead.
func (f *frame) end(end event.End, returned *hit) {
	end.Path, end.Caught = f.path, f.caught
	if f.done != nil {
		f.done(returned, end)
	} else {
		f.span.End(end)
	}
}

// addLineToPath adds a line to the frame's path.
func (f *frame) addLineToPath(line int) {
	if edge := (trace.Edge{From: trace.Somewhere, To: int32(line)}); !slices.Contains(f.path, edge) {
		f.path = append(f.path, edge)
	}
}
