// The module that the probe's Python code sees. _rootline/native.pyi documents each function.
#include "../../batch/c/mailbox.h"
#include "calls.h"
#include "classify.h"
#include "evaluator.h"
#include "hooks.h"
#include "identity.h"
#include "inspect.h"
#include "links.h"
#include "methods.h"
#include "monitoring.h"
#include "payload.h"
#include "records.h"
#include "standby.h"
#include "taps.h"
#include "types.h"
#include "watch.h"

FUNCTION(choose_layout)
{
	i64 minor = PyLong_AsLongLong(args[0]);

	// A subinterpreter imports sitecustomize too.
	if (layout.minor || PyInterpreterState_Get() != PyInterpreterState_Main())
		return truth(false);
	return truth(select_layout(minor));
}

FUNCTION(caller_local)
{
	frame *f = running_frame(PyThreadState_Get());

	return owned(code_of(f) == args[0] ? local_at(f, PyLong_AsLongLong(args[1])) ?: NONE
					   : NONE);
}

static const char *bytes_of(object *bytes)
{
	return (char *)((struct bytes *)bytes)->data;
}

FUNCTION(start)
{
	object *folder = args[0], *process = args[1], *classify = args[2],
	       *exception_filter = args[3];

	types_start();
	identities_start((struct type *)args[5]);
	records_start(process, post_request);
	functions_start(classify);
	if (!activations_start() || !hooks_start(exception_filter))
		return truth(false);
	// Without a mailbox, the run that has started the process can still record it.
	mailbox_open(bytes_of(folder));
	stand_by(owned(args[4]));
	return truth(true);
}

FUNCTION(detach)
{
	stream_close();
	stop_evaluating();
	remove_activations();

	const char *folder = mailbox_take_request();
	return folder ? PyUnicode_DecodeFSDefault(folder) : owned(NONE);
}

FUNCTION(reclassify)
{
	return truth(forget_classifications());
}

FUNCTION(open)
{
	if (!stream_start(args[0] == NONE ? NULL : bytes_of(owned(args[0]))) || !open_records())
		return truth(false);
	links_start();
	return truth(layout.minor >= 12 || evaluate_frames(underlying_evaluator(), handle_request));
}

// Generators that still wait have their paths sent. Calls that other threads are in stay open.
FUNCTION(stop)
{
	thread *t = PyThreadState_Get();

	stand_by(NULL);
	if (layout.minor < 12 && !evaluating() && !MAILBOX(PENDING) && begin_event(t))
		send_note("gap",
			  "another tool took over the evaluation of frames, and no calls were "
			  "recorded "
			  "from then on; use Python 3.12 or later");
	drop_calls_of(NULL);
	stream_stop();
	return owned(NONE);
}

FUNCTION(forked)
{
	main_thread = PyThread_get_thread_ident();
	hooks_running = 0;
	stream_forked();
	return owned(NONE);
}

FUNCTION(interrupted)
{
	send_current_lines(PyThreadState_Get());
	return owned(NONE);
}

FUNCTION(callback)
{
	return monitoring_callback(text_of(args[0]), args[1]);
}

FUNCTION(watch)
{
	bool watched = watch(args[0], args[1], args[2]);

	if (!watched && begin_event(PyThreadState_Get()))
		send_note("unrecorded", "some effects may be missing, since a function of a "
					"library in C cannot be watched");
	return truth(watched);
}

// Returns the kind of record that has a name and a count of parts. Otherwise it raises TypeError
// and returns -1.
static int kind_named(object *name, i64 parts)
{
	for (int kind = 0; kind < RECORDS; kind++) {
		if (same(record_layouts[kind].name, text_of(name)) &&
		    (i64)length(record_layouts[kind].codes) == parts)
			return kind;
	}
	PyErr_SetString(PyExc_TypeError, "no record has this name and so many parts");
	return -1;
}

FUNCTION(send)
{
	int kind = kind_named(args[0], count - 1);

	if (kind < 0)
		return NULL;
	if (begin_event(PyThreadState_Get()))
		send_record(kind, NULL, 0, args + 1);
	if (kind == RECORD_FINISH && is_skipped(span_in(args[1])))
		set_skipped(span_in(args[1]), SKIPPED_AND_OVER);
	return owned(NONE);
}

// The record begins with the new span, if it has one, and then with the parent and the line where
// its layout has them.
FUNCTION(begin)
{
	thread *t = PyThreadState_Get();
	bool effect = same(text_of(args[0]), "effect"), log = same(text_of(args[0]), "log");
	bool skip = same(text_of(args[0]), "skip");
	int given = effect ? 3 : skip || same(text_of(args[0]), "test") ? 1 : 2;
	int kind = kind_named(args[0], count - 1 + given);

	if (kind < 0)
		return NULL;
	if (!begin_event(t))
		return owned(NONE);

	struct span_context span_context = current_span_context(t);
	struct span span = log || span_context.hidden ? (struct span){0} : new_span();
	u64 numbers[] = {span.slot, slot_for(span_context.parent), span_context.line};
	if (span.slot || (log && !span_context.hidden))
		send_record(kind, numbers + log, given, args + 1);
	if (skip)
		set_skipped(span, SKIPPED), requests_skipped++;
	object *handle = span_object(span);
	release(span);
	return handle;
}

FUNCTION(skips)
{
	return truth(skips_requests());
}

FUNCTION(current)
{
	return span_object(current_span_context(PyThreadState_Get()).parent);
}

FUNCTION(mark)
{
	return PyLong_FromLongLong(current_span_context(PyThreadState_Get()).mark);
}

// Returns the activation of the frame whose hook is running, or NULL.
static struct activation *hooked_activation(void)
{
	const struct hook_call *hook_call = current_hook_call();

	return hook_call ? hook_call->activation : NULL;
}

// Gives a span context to the frame whose hook is running, and so to all beneath it.
static void link_hooked_frame(struct span_context span_context, bool remote)
{
	struct activation *a = hooked_activation();

	if (a)
		link_activation(a, span_context, remote);
}

FUNCTION(enter)
{
	struct span_context span_context = current_span_context(PyThreadState_Get());

	if (args[0] != NONE)
		span_context.parent = span_in(args[0]), span_context.line = 0;
	span_context.mark = PyLong_AsLongLong(args[1]);
	link_hooked_frame(span_context, false);
	return owned(NONE);
}

FUNCTION(follow)
{
	link_hooked_frame((struct span_context){.parent = span_in(args[0])}, true);
	return owned(NONE);
}

FUNCTION(hide)
{
	link_hooked_frame((struct span_context){.hidden = true}, false);
	return owned(NONE);
}

FUNCTION(adopt)
{
	adopt(args[0], (struct span_context){.parent = span_in(args[1]),
					     .mark = PyLong_AsLongLong(args[2])});
	return owned(NONE);
}

FUNCTION(tap_items)
{
	return truth(tap_items(args[0], args[1]));
}

FUNCTION(tap_methods)
{
	if (args[1] == NONE)
		untap(args[0]);
	else
		tap_methods(args[0], args[1]);
	return owned(NONE);
}

FUNCTION(tap_yields)
{
	struct activation *a = hooked_activation();
	bool yields = a && flags_of(a->code) & (CODE_GENERATOR | CODE_ASYNC_GENERATOR);

	if (yields)
		tap_activation(a, args[0]);
	return truth(yields);
}

FUNCTION(hooked_code)
{
	const struct activation *a = hooked_activation();

	return PyLong_FromLongLong(a ? (i64)a->code : 0);
}

FUNCTION(code_behind)
{
	object *o = args[0]->type == &PyMethod_Type ? ((struct holder *)args[0])->held : args[0];
	frame *f = frame_of(o);

	return owned(f ? code_of(f) : o->type == &PyFunction_Type ? PyFunction_GetCode(o) : NONE);
}

FUNCTION(set_test)
{
	set_running_test(span_in(args[0]));
	return owned(NONE);
}

FUNCTION(replace)
{
	object **item = &items_of(args[0])[PyLong_AsLongLong(args[1])], *old = *item;

	*item = owned(args[2]);
	Py_DecRef(old);
	return owned(NONE);
}

static struct method methods[] = {
	METHOD(choose_layout), METHOD(caller_local), METHOD(start),	  METHOD(stop),
	METHOD(forked),	       METHOD(callback),     METHOD(watch),	  METHOD(send),
	METHOD(begin),	       METHOD(current),	     METHOD(mark),	  METHOD(enter),
	METHOD(follow),	       METHOD(hide),	     METHOD(adopt),	  METHOD(set_test),
	METHOD(replace),       METHOD(detach),	     METHOD(reclassify),  METHOD(open),
	METHOD(interrupted),   METHOD(skips),	     METHOD(tap_items),	  METHOD(tap_methods),
	METHOD(tap_yields),    METHOD(hooked_code),  METHOD(code_behind), {0},
};

static struct module_definition definition = {
	.head = {1, NULL},
	.name = "_rootline.native",
	.size = -1,
	.methods = methods,
};

__attribute__((visibility("default"))) object *PyInit_native(void)
{
	object *module = PyModule_Create2(&definition, 1013);

	if (!module || PyModule_AddFunctions(module, inspect_methods) < 0 ||
	    PyModule_AddFunctions(module, payload_methods) < 0)
		return NULL;
	return module;
}

// The compiler calls these for large copies, whatever the flags say.
void *memset(void *to, int byte, size_t size)
{
	for (volatile u8 *at = to; size--;)
		*at++ = byte;
	return to;
}

void *memcpy(void *to, const void *from, size_t size)
{
	for (size_t i = 0; i < size; i++)
		((volatile u8 *)to)[i] = ((const u8 *)from)[i];
	return to;
}
