// Carries a parent to where no frame leads: into a task, and into a copied context.
#pragma once

#include "frames.h"

// Returns that of a generator or a coroutine, and NULL for anything else. On 3.10 one that has
// ended has none.
frame *frame_of(object *);
// Begins to follow the ends of generators and of contexts.
void links_start(void);
// Gives a generator or a coroutine that has not begun a setting, wherever it will run.
void adopt(object *generator, struct setting);
// Remembers who made a context.
void context_made(thread *, object *context);

// What running in a context has replaced.
struct detour {
	frame *frame;
	struct setting setting;
	bool added, linked, remote;
};

struct detour enter_context(thread *, object *context);
void leave_context(const struct detour *);
