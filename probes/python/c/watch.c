// Puts the probe around functions that are written in C, of which the interpreter tells nothing.
//
// It exchanges the C pointer behind a function. The function's object stays the same, and so do
// references to it that the program has already.
#include "watch.h"

#include "hooks.h"
#include "links.h"
#include "records.h"
#include "taps.h"
#include "throttle.h"
#include "types.h"

// Whatever its convention, a function has at most five arguments, all in registers.
typedef object *native(object *self, void *a, void *b, void *c, void *d);

// What the trampoline of a watched function does.
enum purpose {
	CALLS_HOOKS,
	MAKES_TASK,
	MAKES_CONTEXT,
	RUNS_CONTEXT,
	// These do something only for an object that has a tap.
	REPORTS_RESULT,
	REPORTS_NEXT,
	REPORTS_ITERATOR,
};

#define MOST_WATCHED 100
// A function in C that has been replaced by the trampoline with the same index.
static struct watched {
	native *original;
	int flags;
	enum purpose purpose;
	object *before, *after;
} watched[MOST_WATCHED];
static int count;

// Finds a call's first two arguments, with keywords after the others in the order given.
static void first_arguments(int flags, void **raw, object **found)
{
	object **args = NULL, *key, *value;
	i64 given = 0;

	raw += !!(flags & METHOD_CLASS_ARGUMENT);
	if (flags & METHOD_FASTCALL) {
		args = raw[0];
		given = (i64)raw[1] + (flags & METHOD_KEYWORDS && raw[2] ? size_of(raw[2]) : 0);
	} else if (flags & METHOD_VARARGS) {
		args = items_of(raw[0]), given = size_of(raw[0]);
	} else if (flags & METHOD_ONE) {
		args = (object **)raw, given = 1;
	}
	for (i64 i = 0; i < least(given, 2); i++)
		found[i] = args[i];
	if (flags & METHOD_VARARGS && flags & METHOD_KEYWORDS && raw[1]) {
		for (struct entries e = entries_of_dict(raw[1]);
		     given < 2 && next_entry(&e, &key, &value);)
			found[given++] = value;
	}
}

// Calls a watched function between its two Python hooks. before(self, first, second) returns the
// state for after(state, self, result, error).
static object *call_hooks(thread *t, const struct watched *w, object *self, void **raw)
{
	struct hook_call hook_call = {NULL, running_frame(t)};
	object *args[] = {self ?: NONE, NONE, NONE}, *state = NULL;

	first_arguments(w->flags, raw, args + 1);
	if (w->before != NONE)
		state = call_untraced(t, w->before, args, 3, &hook_call);

	object *result = w->original(self, raw[0], raw[1], raw[2], raw[3]);
	if (w->after != NONE && (state || w->before == NONE)) {
		struct pending p = save_exception();
		object *outcome[] = {state ?: NONE, args[0], result ?: NONE, p.value ?: NONE};

		Py_DecRef(call_untraced(t, w->after, outcome, 4, &hook_call));
		restore_exception(p);
	}
	Py_DecRef(state);
	return result;
}

// Makes the running span the parent of a new task's coroutine, and sends a spawn record.
static void task_made(thread *t, object *coroutine)
{
	struct span_context span_context = span_context_beneath(running_frame(t));

	adopt(coroutine, span_context);
	if (begin_event(t) && slot_for(span_context.parent))
		end_record(put_uint(begin_record(RECORD_SPAWN, LONGEST_VARINT),
				    span_context.parent.slot));
}

// Calls a watched method of a tapped object, and reports the outcome to the tap.
static object *call_tapped(const struct watched *w, object *self, void **raw)
{
	object *result = w->original(self, raw[0], raw[1], raw[2], raw[3]);
	object *callback = tap_of(self), *args[] = {NULL, NULL};
	enum tap_event event = result ? TAP_ITEM : TAP_FAILED;

	if (!callback || in_callback(PyThreadState_Get()) ||
	    (w->purpose == REPORTS_ITERATOR && result == self))
		return result;
	if (w->purpose == REPORTS_RESULT)
		first_arguments(w->flags, raw, args);
	else if (w->purpose == REPORTS_ITERATOR && result)
		event = TAP_ITERATOR;
	else if (w->purpose == REPORTS_NEXT && !result &&
		 (!PyErr_Occurred() || PyErr_ExceptionMatches(PyExc_StopIteration)))
		event = TAP_EXHAUSTED;
	if (!report_to_tap(callback, event, result, args[0]))
		untap(self);
	return result;
}

// The body of every trampoline. It calls the original function, and around that does what the
// function is watched for.
static NOINLINE object *call_watched(const struct watched *w, object *self, void **raw)
{
	if (w->purpose >= REPORTS_RESULT)
		return tap_of(self) ? call_tapped(w, self, raw)
				    : w->original(self, raw[0], raw[1], raw[2], raw[3]);

	thread *t = PyThreadState_Get();
	bool seen = !stream.stopped && !in_callback(t) &&
		    PyInterpreterState_Get() == PyInterpreterState_Main();
	struct saved_link saved_link = {0};
	object *args[] = {NONE, NONE};

	if (seen && w->purpose == CALLS_HOOKS && !in_skipped_request(running_frame(t)))
		return call_hooks(t, w, self, raw);
	if (seen && w->purpose == MAKES_TASK) {
		first_arguments(w->flags, raw, args);
		task_made(t, args[0]);
	}
	if (seen && w->purpose == RUNS_CONTEXT)
		saved_link = enter_context(t, self);

	object *result = w->original(self, raw[0], raw[1], raw[2], raw[3]);
	if (saved_link.frame)
		leave_context(&saved_link);
	if (seen && w->purpose == MAKES_CONTEXT && result)
		context_made(t, result);
	return result;
}

// clang-format off
#define TEN(DO, t) DO(t##0) DO(t##1) DO(t##2) DO(t##3) DO(t##4) DO(t##5) DO(t##6) DO(t##7) \
	DO(t##8) DO(t##9)
#define EACH(DO) TEN(DO, ) TEN(DO, 1) TEN(DO, 2) TEN(DO, 3) TEN(DO, 4) TEN(DO, 5) TEN(DO, 6) \
	TEN(DO, 7) TEN(DO, 8) TEN(DO, 9)
// clang-format on
#define DEFINE(n)                                                                                  \
	static object *trampoline_##n(object *self, void *a, void *b, void *c, void *d)            \
	{                                                                                          \
		return call_watched(&watched[n], self, (void *[]){a, b, c, d});                    \
	}
#define NAME(n) trampoline_##n,

EACH(DEFINE)
static native *const trampolines[MOST_WATCHED] = {EACH(NAME)};

bool watch(object *function, object *before, object *after)
{
	struct descriptor *descriptor = (struct descriptor *)function;
	struct method *method = function->type == &PyMethodDescr_Type ? descriptor->method
				: PyType_IsSubtype(function->type, &PyCFunction_Type)
					? ((struct builtin *)function)->method
					: NULL;
	void **pointer = method ? &method->function : &descriptor->wrapped;

	if (!method && function->type != &PyWrapperDescr_Type)
		return false;
	// A module that is imported again has the same table of functions.
	for (int i = 0; i < count; i++) {
		if (*pointer == trampolines[i])
			return true;
	}
	if (count == MOST_WATCHED)
		return false;

	struct watched *w = &watched[count];
	*w = (struct watched){*pointer, method ? method->flags : 0, CALLS_HOOKS, owned(before),
			      owned(after)};
	if (is(before, TYPE_INT))
		w->purpose = PyLong_AsLongLong(before);
	if (w->purpose == MAKES_TASK)
		w->flags = METHOD_VARARGS | METHOD_KEYWORDS;
	*pointer = trampolines[count++];
	// A slot is also in the type, and a subclass takes it from the descriptor.
	if (!method)
		AT(void *, descriptor->owner, descriptor->slot->offset) = *pointer;
	return true;
}

// Puts a trampoline into a type's slot, and returns false if none is left. Many types share one
// function in a slot, as all classes that are written in Python do. Those share one trampoline too.
static bool watch_slot(void **slot, enum purpose purpose)
{
	int i = 0;

	while (i < count && (watched[i].purpose != purpose ||
			     (*slot != trampolines[i] && *slot != watched[i].original)))
		i++;
	if (i == MOST_WATCHED)
		return false;
	if (i == count)
		watched[count++] = (struct watched){.original = *slot, .purpose = purpose};
	*slot = trampolines[i];
	return true;
}

// Makes iteration over any object of the same type report to that object's tap, if it has one.
static bool watch_iteration(object *o)
{
	struct type *type = o->type;

	return type->iterate && watch_slot(&type->iterate, REPORTS_ITERATOR) &&
	       (!PyIter_Check(o) || watch_slot(&type->next, REPORTS_NEXT));
}

bool tap_items(object *o, object *callback)
{
	frame *f = frame_of(o);

	// From 3.12 on a loop over a generator does not go through its type.
	if (f) {
		struct activation *a = activation_at(f) ?: add_activation(f, code_of(f));

		if (a)
			tap_activation(a, callback);
		return a;
	}
	if (!watch_iteration(o))
		return false;
	tap_methods(o, callback);
	return true;
}
