#include "links.h"

#include "calls.h"

static void (*finalize_generator)(object *), (*free_context)(object *);

// Finalizes a generator or a coroutine, and ends its call as abandoned. A generator that is dropped
// while it waits may be cleared without running again.
static void on_finalize(object *generator)
{
	finalize_generator(generator);

	// An event loop may have taken an async generator back, to close it later.
	bool lives_on = generator->type == &PyAsyncGen_Type && (u32)generator->references > 1;
	frame *f = lives_on ? NULL : frame_of(generator);
	struct activation *a = f ? activation_at(f) : NULL;
	if (a)
		call_dropped(PyThreadState_Get(), a, ENDING_ABANDONED);
}

// Frees a contextvars.Context, and forgets the span that made it.
static void on_free_context(object *context)
{
	struct activation *a = activation_at(context);

	if (a)
		remove_activation(a);
	free_context(context);
}

void links_start(void)
{
	if (finalize_generator)
		return;
	finalize_generator = PyGen_Type.finalize;
	free_context = PyContext_Type.dealloc;
	PyGen_Type.finalize = PyCoro_Type.finalize = PyAsyncGen_Type.finalize = on_finalize;
	PyContext_Type.dealloc = on_free_context;
}

void adopt(object *generator, struct span_context span_context)
{
	frame *f = frame_of(generator);
	struct activation *a = f && !activation_at(f) ? add_activation(f, code_of(f)) : NULL;

	if (a)
		link_activation(a, span_context, true);
}

void context_made(thread *t, object *context)
{
	struct span_context span_context = span_context_beneath(running_frame(t));
	struct activation *a = slot_for(span_context.parent) && !activation_at(context)
				       ? add_activation(context, NULL)
				       : NULL;

	// A connection's callbacks keep the context of a request that is over.
	span_context.mark = 0;
	if (a)
		link_activation(a, span_context, true);
}

// The link goes on the frame that called Context.run, unless that is itself a recorded call.
struct saved_link enter_context(thread *t, object *context)
{
	const struct activation *maker = activation_at(context);
	frame *f = running_frame(t);

	if (!maker || maker->code || !f)
		return (struct saved_link){0};

	struct activation *a = activation_at(f);
	if (a && (a->own.slot || a->code != code_of(f)))
		return (struct saved_link){0};
	struct saved_link saved_link = {.frame = f, .added = !a};
	if (!(a = a ?: add_activation(f, code_of(f))))
		return (struct saved_link){0};
	if (a->linked) {
		saved_link.span_context = a->span_context, saved_link.linked = true,
		saved_link.remote = a->remote;
		hold(a->span_context.parent);
	}
	link_activation(a, maker->span_context, true);
	return saved_link;
}

void leave_context(const struct saved_link *saved_link)
{
	struct activation *a = saved_link->frame ? activation_of(saved_link->frame) : NULL;

	if (a && saved_link->added) {
		remove_activation(a);
	} else if (a) {
		link_activation(a, saved_link->span_context, saved_link->remote);
		a->linked = saved_link->linked;
	}
	release(saved_link->span_context.parent);
}
