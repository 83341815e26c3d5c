#include "links.h"

#include "calls.h"
#include "hooks.h"

static void (*finalize_generator)(object *), (*free_context)(object *);

frame *frame_of(object *o)
{
	if (o->type != &PyGen_Type && o->type != &PyCoro_Type && o->type != &PyAsyncGen_Type)
		return NULL;
	return layout.minor == 10 ? AT(frame *, o, layout.generator_frame)
				  : (frame *)((char *)o + layout.generator_frame);
}

// A generator that is dropped while it waits may be cleared without running again.
static void on_finalize(object *generator)
{
	finalize_generator(generator);

	// An event loop may have taken an async generator back, to close it later.
	bool lives_on = generator->type == &PyAsyncGen_Type && (u32)generator->references > 1;
	frame *f = lives_on ? NULL : frame_of(generator);
	struct activity *a = f ? activity_at(f) : NULL;
	if (a)
		call_dropped(PyThreadState_Get(), a, ENDING_ABANDONED);
}

static void on_free_context(object *context)
{
	struct activity *a = activity_at(context);

	if (a)
		remove_activity(a);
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

void adopt(object *generator, struct setting setting)
{
	frame *f = frame_of(generator);
	struct activity *a = f && !activity_at(f) ? add_activity(f, code_of(f)) : NULL;

	if (a)
		link_activity(a, setting, true);
}

void context_made(thread *t, object *context)
{
	struct setting setting = setting_beneath(running_frame(t));
	struct activity *a = slot_for(setting.parent) && !activity_at(context)
				     ? add_activity(context, NULL)
				     : NULL;

	// A connection's callbacks keep the context of a request that is over.
	setting.mark = 0;
	if (a)
		link_activity(a, setting, true);
}

// The link goes on the frame that called Context.run, unless that is itself a recorded call.
struct detour enter_context(thread *t, object *context)
{
	const struct activity *maker = activity_at(context);
	frame *f = running_frame(t);

	if (!maker || maker->code || !f)
		return (struct detour){0};

	struct activity *a = activity_at(f);
	if (a && (a->own.slot || a->code != code_of(f)))
		return (struct detour){0};
	struct detour detour = {.frame = f, .added = !a};
	if (!(a = a ?: add_activity(f, code_of(f))))
		return (struct detour){0};
	if (a->linked) {
		detour.setting = a->setting, detour.linked = true, detour.remote = a->remote;
		hold(a->setting.parent);
	}
	link_activity(a, maker->setting, true);
	return detour;
}

void leave_context(const struct detour *detour)
{
	struct activity *a = detour->frame ? activity_of(detour->frame) : NULL;

	if (a && detour->added) {
		remove_activity(a);
	} else if (a) {
		link_activity(a, detour->setting, detour->remote);
		a->linked = detour->linked;
	}
	release(detour->setting.parent);
}
