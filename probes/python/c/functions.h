// What the probe knows of a code object. It is kept in the object's co_extra, and freed with the
// object.
#pragma once

#include "../../batch/c/format.h"
#include "cpython.h"

#define MOST_EDGES 4096

// A jump from one line of a function to the next line that ran.
struct edge {
	i32 from, to;
	// The next edge to the same line, counted from 1.
	u32 next;
};

struct function {
	// The function's number in records. Zero for a function that is hooked but not recorded.
	u32 number;
	// The stream's epoch when the function was last defined.
	u32 epoch;
	// Counts the frames that have begun and have not been seen to end.
	u32 activations;
	// The epoch in which the collector muted the function, and a count of the lines that it has
	// executed.
	u32 muted_in, lines_run;
	bool yields;
	// True if the hooks only record an effect, so that a request which is left out can skip
	// them.
	bool of_effect;
	u8 parameters;
	u16 places[CALL_PARAMETERS];
	i32 first_line;
	u32 lines, edge_count;
	// For each line, the first edge to it, counted from 1. The last entry is for the exit and
	// for lines outside the function.
	u16 *edges_to;
	struct edge *edges;
	// The parts of the function's record, and the hooks at its start and its end, which may be
	// NULL.
	object *description, *before, *after;
	// A name and a place for each local, or NULL unless it is zoomed.
	object *locals;
};

// Stands for all code that is neither recorded nor hooked.
extern struct function ignored;
// The probe's index into co_extra.
extern i64 function_index;

// Returns what the probe has attached to a code object, or NULL if the code is not classified yet.
INLINE struct function *known_function(object *code)
{
	struct {
		i64 size;
		void *slots[];
	} *extra = AT(void *, code, layout.code_extra);

	return extra && function_index < extra->size ? extra->slots[function_index] : NULL;
}
