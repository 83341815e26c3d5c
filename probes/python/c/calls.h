// Turns the events of a frame into records. Both evaluator.c and monitoring.c report to these
// functions.
#pragma once

#include "activations.h"
#include "definitions.h"
#include "steps.h"
#include "throttle.h"

// Runs the hook at a frame's start and sends its call record. Returns the frame's activation, or
// NULL.
struct activation *call_began(thread *, frame *, struct function *, frame *caller);
// Passes a yielded value to the generator's tap, and sends it if it is among the first few.
void call_yielded(thread *, struct activation *, object *value);
// Sends an exception that has reached a call, unless it only ends a loop or a generator. The
// traceback may be NULL.
void call_raised(thread *, struct activation *, object *exception, object *traceback);
// Ends a call with either a result or an exception. The thread must have no exception pending.
void call_ended(thread *, frame *, struct activation *, object *result, object *exception,
		object *traceback);
// Ends the call of a frame that has been freed, or that will never be resumed.
void call_dropped(thread *, struct activation *, u8 ending);
// Drops every open call of a function whose code is being freed. With NULL, drops every suspended
// generator.
void drop_calls_of(const struct function *);
// Sets the bit of an edge that does not fit in the activation's short path.
void mark_long_path(struct activation *, u32 edge);
// Sends the line that each open call is at, before an interruption unwinds any of them.
void send_current_lines(thread *);

// Writes a call's current line to the region, where the collector can read it after the process is
// killed.
INLINE void publish_line(const struct activation *a, i32 line)
{
	if (LIKELY(*stream.writable && a->own.epoch == stream.epoch && a->own.slot < LINE_SLOTS))
		AT(u32, stream.region, AT_LINES + sizeof(u32) * a->own.slot) = line > 0 ? line : 0;
}

// Moves a call to a line: adds the edge to its path, publishes the line, and sends a step if the
// call is zoomed. A line of -1 is the function's exit.
INLINE void call_reached(struct activation *a, i32 line)
{
	u32 edge = edge_number(a->function, a->line, line) - 1;

	if (LIKELY(edge < SHORT_PATH * 64))
		a->path[edge / 64] |= 1ULL << edge % 64;
	else if (edge < MOST_EDGES)
		mark_long_path(a, edge);
	a->line = line;
	publish_line(a, line);
	if (UNLIKELY(a->locals))
		send_step(a, line);
	if (UNLIKELY(++a->function->lines_run % LINES_PER_REPORT == 0))
		send_lines_executed(a->function);
}
