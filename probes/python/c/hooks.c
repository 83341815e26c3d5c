#include "hooks.h"

#include "throttle.h"

// The levels of recursion that a hook may use, whatever the program has left.
#define HEADROOM 60
#define MOST_WANTED 12

static object *exception_filter;
static void *hook_call_key;
u64 main_thread;
int hooks_running;

bool hooks_start(object *function)
{
	exception_filter = owned(function);
	main_thread = PyThread_get_thread_ident();
	hook_call_key = PyThread_tss_alloc();
	return hook_call_key && PyThread_tss_create(hook_call_key) == 0;
}

// A pending call that raises in the program an exception which a hook intercepted. While a hook or
// a callback still runs, it queues itself again instead.
static int raise_in_program(void *exception)
{
	if (in_callback(PyThreadState_Get()) && Py_AddPendingCall(raise_in_program, exception) == 0)
		return 0;
	PyErr_Restore(owned(&((object *)exception)->type->head), exception, NULL);
	return -1;
}

// Clears the exception that a hook has raised. If the filter says that it belongs to the program,
// as one from a signal's handler or another thread does, the program gets it a moment later.
static void handle_hook_exception(void)
{
	object *is_programs = NULL;

	// A signal handler can also run within the filter.
	for (int tries = 0; !is_programs && tries < 3; tries++) {
		struct pending p = save_exception();
		object *args[] = {p.value ?: NONE, p.traceback ?: NONE};

		is_programs = PyObject_VectorcallDict(exception_filter, args, 2, NULL);
		if (is_programs == &_Py_TrueStruct && PyThread_get_thread_ident() != main_thread)
			PyThreadState_SetAsyncExc(PyThread_get_thread_ident(), p.type);
		else if (is_programs == &_Py_TrueStruct &&
			 Py_AddPendingCall(raise_in_program, p.value) == 0)
			p.value = NULL;
		Py_DecRef(p.type);
		Py_DecRef(p.value);
		Py_DecRef(p.traceback);
	}
	PyErr_Clear();
	Py_DecRef(is_programs);
}

object *call_untraced(thread *t, object *function, object **args, size_t count,
		      struct hook_call *hook_call)
{
	// 3.10 counts the levels that are used, and later versions those that are left.
	int headroom = layout.minor == 10 ? -HEADROOM : HEADROOM;
	void *outer = PyThread_tss_get(hook_call_key);
	u64 began = stream_clock();

	hooks_running++;
	PyThread_tss_set(hook_call_key, hook_call);
	AT(int, t, layout.thread_recursion) += headroom;
	AT(int, t, layout.thread_tracing)++;
	update_tracing_flag(t);

	object *result = PyObject_VectorcallDict(function, args, count, NULL);
	if (!result)
		handle_hook_exception();

	AT(int, t, layout.thread_tracing)--;
	update_tracing_flag(t);
	AT(int, t, layout.thread_recursion) -= headroom;
	PyThread_tss_set(hook_call_key, outer);
	hooks_running--;
	add_hook_time(began);
	return result;
}

// Calls a hook's Python function with tracing off, passing the arguments that it wants: locals of
// the frame, the result, the error or the state. Returns the function's result, or NULL if it
// raised.
object *run_hook(thread *t, object *hook, frame *f, struct hook_call hook_call, object *result,
		 object *error)
{
	object *args[MOST_WANTED];
	i64 count = least(size_of(hook) - 1, MOST_WANTED);

	for (i64 i = 0; i < count; i++) {
		i64 wanted = PyLong_AsLongLong(items_of(hook)[i + 1]);

		args[i] = wanted >= 0		   ? local_at(f, wanted)
			  : wanted == WANTS_RESULT ? result
			  : wanted == WANTS_ERROR  ? error
			  : wanted == WANTS_STATE  ? hook_call.activation->state
						   : NULL;
		args[i] = args[i] ?: NONE;
	}
	return call_untraced(t, items_of(hook)[0], args, count, &hook_call);
}

struct hook_call *current_hook_call(void)
{
	return PyThread_tss_get(hook_call_key);
}

struct span_context current_span_context(thread *t)
{
	const struct hook_call *hook_call = current_hook_call();

	if (hook_call && hook_call->activation)
		return span_context_of(hook_call->activation, hook_call->caller);
	return span_context_beneath(hook_call ? hook_call->caller : running_frame(t));
}
