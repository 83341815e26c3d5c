// Turns what happens to a frame into records, however the interpreter tells of it.
#pragma once

#include "frames.h"
#include "steps.h"
#include "throttle.h"

// Returns NULL if that cannot be learned now.
INLINE struct function *function_of(thread *t, frame *f, frame *caller)
{
	struct function *function = known_function(code_of(f));

	if (LIKELY(function))
		return function;

	const struct activity *above = caller ? activity_of(caller) : NULL;
	return learn_function(t, f, above && above->own.slot);
}

// Returns the frame's activity, or NULL.
struct activity *call_began(thread *, frame *, struct function *, frame *caller);
void call_yielded(thread *, struct activity *, object *value);
// The traceback may be NULL.
void call_raised(thread *, struct activity *, object *exception, object *traceback);
// There is a result or an exception. No exception may be pending.
void call_ended(thread *, frame *, struct activity *, object *result, object *exception,
		object *traceback);
// For a frame that is gone, or never will go on.
void call_dropped(thread *, struct activity *, u8 ending);
// The same for all the frames of some code that is gone, or with NULL for each generator that
// waits.
void drop_calls_of(const struct function *);
void mark_long_path(struct activity *, u32 edge);
// Says where each open call is, before an interruption unwinds any.
void send_whereabouts(thread *);

// The region outlives a process that is killed, so that is where a call's line is kept.
INLINE void show_line(const struct activity *a, i32 line)
{
	if (LIKELY(*stream.flowing && a->own.epoch == stream.epoch && a->own.slot < LINE_SLOTS))
		AT(u32, stream.region, AT_LINES + sizeof(u32) * a->own.slot) = line > 0 ? line : 0;
}

// A line of -1 is the exit.
INLINE void call_reached(struct activity *a, i32 line)
{
	u32 edge = edge_number(a->function, a->line, line) - 1;

	if (LIKELY(edge < SHORT_PATH * 64))
		a->path[edge / 64] |= 1ULL << edge % 64;
	else if (edge < MOST_EDGES)
		mark_long_path(a, edge);
	a->line = line;
	show_line(a, line);
	if (UNLIKELY(a->locals))
		send_step(a, line);
	if (UNLIKELY(++a->function->lines_run % LINES_PER_REPORT == 0))
		send_lines_executed(a->function);
}
