// Runs the probe's own Python code, unseen by the program and by other tools.
#pragma once

#include "activations.h"

// The call that a running hook is attached to.
struct hook_call {
	// NULL for a hook on a function in C.
	struct activation *activation;
	frame *caller;
};

// The main thread, which is the only thread that runs signal handlers.
extern u64 main_thread;

// Counts the threads that are in call_untraced.
extern int hooks_running;

// Prepares for running hooks, and returns false if that fails. The filter is called with each
// exception that a hook raises, and returns true if the exception is meant for the program.
bool hooks_start(object *exception_filter);
// Calls a Python function of the probe with tracing off. Returns NULL if the function raised. The
// hook call may be NULL.
object *call_untraced(thread *, object *function, object **args, size_t count, struct hook_call *);
// A hook is a tuple of a function and what it wants: places of locals, or one of these.
enum {
	WANTS_NONE = -1,
	WANTS_RESULT = -2,
	WANTS_ERROR = -3,
	WANTS_STATE = -4
};
object *run_hook(thread *, object *hook, frame *, struct hook_call, object *result, object *error);
// Returns the call that this thread's running hook is attached to, or NULL.
struct hook_call *current_hook_call(void);
// Returns the span context of the hooked call, or outside a hook that of the running frame.
struct span_context current_span_context(thread *);

// Returns true while a hook or another tool's callback runs: a debugger's calls are not the
// program's.
INLINE bool in_callback(thread *t)
{
	return AT(int, t, layout.thread_tracing);
}

// Recomputes the thread's flag of whether any tracing is due, which exists only before 3.12.
INLINE void update_tracing_flag(thread *t)
{
	if (layout.minor >= 12)
		return;

	void *cframe = AT(void *, t, layout.thread_cframe);
	bool due = !in_callback(t) &&
		   (AT(void *, t, layout.thread_trace) || AT(void *, t, layout.thread_profile));
	if (layout.minor == 10)
		AT(int, cframe, 0) = due;
	else
		AT(u8, cframe, 0) = due ? 255 : 0;
}

// An exception that is set aside while the probe works.
struct pending {
	object *type, *value, *traceback;
};

// Takes the pending exception off the thread, for restore_exception to put back.
INLINE struct pending save_exception(void)
{
	struct pending p;

	PyErr_Fetch(&p.type, &p.value, &p.traceback);
	if (p.type)
		PyErr_NormalizeException(&p.type, &p.value, &p.traceback);
	return p;
}

INLINE void restore_exception(struct pending p)
{
	PyErr_Restore(p.type, p.value, p.traceback);
}
