// Listens through sys.monitoring. Only starts and exceptions are asked for everywhere, and code
// that is out of scope has its start turned off at the first one.
#include "monitoring.h"

#include "calls.h"
#include "classify.h"

static object *disable;

// None and the like are immortal in these versions.
#define CALLBACK(name)                                                                             \
	static object *name(object *self __attribute__((unused)), object *const *args,             \
			    size_t count __attribute__((unused)),                                  \
			    object *names __attribute__((unused)))
#define RUNNING                                                                                    \
	thread *t = PyThreadState_Get();                                                           \
	frame *f = running_frame(t)

CALLBACK(on_start)
{
	RUNNING;
	struct function *function = stream.stopped ? NULL : function_of(t, f, caller_of(f));

	(void)args;
	if (function == &ignored || (is_muted(function) && !function->before && !function->after))
		return owned(disable);
	if (function)
		call_began(t, f, function, caller_of(f));
	return NONE;
}

CALLBACK(on_line)
{
	RUNNING;
	struct activation *a = activation_of(f);

	if (UNLIKELY(is_muted(a ? a->function : known_function(code_of(f)))))
		return owned(disable);
	if (LIKELY(a && a->own.slot))
		call_reached(a, ((struct integer *)args[1])->digits[0]);
	return NONE;
}

CALLBACK(on_return)
{
	RUNNING;
	struct activation *a = activation_of(f);

	if (LIKELY(a)) {
		call_ended(t, f, a, args[2], NULL, NULL);
		return NONE;
	}

	const struct function *function = known_function(code_of(f));
	return is_muted(function) && !function->activations && !function->before && !function->after
		       ? owned(disable)
		       : NONE;
}

CALLBACK(on_yield)
{
	RUNNING;
	struct activation *a = activation_of(f);

	if (a)
		call_yielded(t, a, args[2]);
	return NONE;
}

CALLBACK(on_raise)
{
	RUNNING;
	struct activation *a = activation_of(f);

	if (a)
		call_raised(t, a, args[2], NULL);
	return NONE;
}

CALLBACK(on_unwind)
{
	RUNNING;
	struct activation *a = activation_of(f);

	if (a)
		call_ended(t, f, a, NULL, args[2], NULL);
	return NONE;
}

// The placeholder body of each callback's function object, which is called through its vectorcall
// pointer instead.
static object *unused(object *self __attribute__((unused)), object *args __attribute__((unused)))
{
	return NONE;
}

object *monitoring_callback(const char *event, object *sentinel)
{
	static struct method definition = {"rootline", unused, METHOD_ONE, NULL};
	void *callback = same(event, "PY_START")    ? on_start
			 : same(event, "LINE")	    ? on_line
			 : same(event, "PY_RETURN") ? on_return
			 : same(event, "PY_YIELD")  ? on_yield
			 : same(event, "RAISE")	    ? on_raise
						    : on_unwind;
	object *function = PyCFunction_NewEx(&definition, NULL, NULL);

	disable = disable ?: owned(sentinel);
	// The ordinary way in would check the depth of recursion, and could raise into the program.
	if (function)
		((struct builtin *)function)->vectorcall = callback;
	return function;
}
