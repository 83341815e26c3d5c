// Carries a parent to where no frame leads: into a task, and into a copied context.
#pragma once

#include "activations.h"

// Hooks the finalizer of generators and the deallocator of contexts.
void links_start(void);
// Gives a span context to a generator or a coroutine that has not begun, wherever it will run.
void adopt(object *generator, struct span_context);
// Remembers the span that made a contextvars.Context.
void context_made(thread *, object *context);

// The link that enter_context has replaced, for leave_context to restore.
struct saved_link {
	frame *frame;
	struct span_context span_context;
	bool added, linked, remote;
};

// Makes the span that made a contextvars.Context the parent of what Context.run is about to call.
struct saved_link enter_context(thread *, object *context);
// Undoes enter_context once Context.run has returned.
void leave_context(const struct saved_link *);
