// Sends the records that define a function and its edges, which later records refer to by number.
#pragma once

#include "functions.h"

// Sends the records of a function and of its edges so far.
void define_function(struct function *);
// Numbers a new edge, and sends its record. Returns zero if the function has too many.
u32 add_edge(struct function *, u32 line_index, i32 from, i32 to);

// Returns an edge's number from 1, or zero if the function has too many.
INLINE u32 edge_number(struct function *f, i32 from, i32 to)
{
	u32 line_index = least((u32)(to - f->first_line), f->lines);

	for (u32 n = f->edges_to[line_index]; n; n = f->edges[n - 1].next) {
		if (f->edges[n - 1].from == from && f->edges[n - 1].to == to)
			return n;
	}
	return add_edge(f, line_index, from, to);
}
