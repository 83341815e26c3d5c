// Frames come through the evaluation function of PEP 523, which reaches every thread. Lines and
// exceptions need the thread's one trace function, which the probe takes only while no other tool
// has it and a recorded frame runs.
#include "evaluator.h"

#include "../../batch/c/mailbox.h"
#include "calls.h"
#include "classify.h"
#include "hooks.h"
#include "records.h"

enum {
	TRACE_EXCEPTION = 1,
	TRACE_LINE = 2,
	OWNED_BY_GENERATOR = 1,
	SUSPENDED = -1,
	RETURN_GENERATOR = 75,
};

#pragma GCC visibility push(default)
__attribute__((weak)) u64 pthread_self(void);
__attribute__((weak)) int pthread_getattr_np(u64 thread, void *attributes);
__attribute__((weak)) int pthread_attr_getstack(void *attributes, void **lowest, size_t *size);
__attribute__((weak)) int pthread_attr_destroy(void *attributes);
#pragma GCC visibility pop

static evaluator *underlying, *request_evaluator;
static void *stack_limit_key;
// Counts the threads that are too deep to be followed.
static int too_deep;

// The probe's trace function, which passes on the lines and exceptions of recorded frames. It
// removes itself in a muted function, or once the probe has stopped.
static int on_trace(object *unused __attribute__((unused)), object *frame_object, int what,
		    object *detail)
{
	struct activation *a = what == TRACE_LINE || what == TRACE_EXCEPTION
				       ? activation_of(frame_in(frame_object))
				       : NULL;

	if (!a || !a->own.slot) {
		// A frame that was recorded may run for hours after the probe has detached.
		if (stream.stopped)
			AT(void *, PyThreadState_Get(), layout.thread_trace) = NULL;
		return 0;
	}
	if (UNLIKELY(is_muted(a->function)))
		AT(void *, PyThreadState_Get(), layout.thread_trace) = NULL;
	else if (what == TRACE_LINE)
		call_reached(a, PyFrame_GetLineNumber(frame_object));
	else
		call_raised(PyThreadState_Get(), a, items_of(detail)[1], items_of(detail)[2]);
	return 0;
}

// Installs or removes the probe's trace function, unless another tool has the slot. Returns whether
// the probe's was installed before.
INLINE bool hold_trace_slot(thread *t, bool wanted)
{
	static u32 noted;
	void **slot = &AT(void *, t, layout.thread_trace);
	bool held = *slot == on_trace;

	if (held || !*slot) {
		if (held != wanted) {
			*slot = wanted ? on_trace : NULL;
			update_tracing_flag(t);
		}
	} else if (wanted && noted != stream.epoch && begin_event(t)) {
		noted = stream.epoch;
		send_note(
			"limit",
			"another tool, such as coverage or a debugger, has Python's trace "
			"function, so "
			"calls have no paths or caught exceptions; turn it off, or use Python 3.12 "
			"or later");
	}
	return held;
}

// Finds the address in this thread's C stack below which frames go unrecorded, and caches it. 3.11
// makes calls without using the C stack, but not those that come through here. The probe takes no
// more than half of it.
static NOINLINE char *find_stack_limit(void)
{
	u64 attributes[16];
	char *stack_limit = (char *)__builtin_frame_address(0) - (64 << 10);
	void *lowest;
	size_t size;

	if (pthread_getattr_np && pthread_getattr_np(pthread_self(), attributes) == 0) {
		if (pthread_attr_getstack(attributes, &lowest, &size) == 0)
			stack_limit = (char *)lowest + size / 2;
		pthread_attr_destroy(attributes);
	}
	PyThread_tss_set(stack_limit_key, stack_limit);
	return stack_limit;
}

// Evaluates a frame that is too deep in the C stack, with the probe's evaluator removed until the
// frame returns. It sends a note of the gap.
static NOINLINE object *evaluate_unrecorded(thread *t, frame *f, int throwing)
{
	static u32 noted;
	void *interpreter = PyInterpreterState_Get();

	if (noted != stream.epoch && begin_event(t)) {
		noted = stream.epoch;
		send_note("gap",
			  "a recursion went too deep to follow, and no calls were recorded until "
			  "it came "
			  "back; Python 3.12 and later have no such limit");
	}
	if (!too_deep++)
		_PyInterpreterState_SetEvalFrameFunc(interpreter, underlying);
	bool held = hold_trace_slot(t, false);
	object *result = underlying(t, f, throwing);
	hold_trace_slot(t, held);
	if (!--too_deep && !stream.stopped)
		_PyInterpreterState_SetEvalFrameFunc(interpreter, evaluate);
	return result;
}

// Returns whether the frame of a generator or a coroutine has yielded, rather than ended.
INLINE bool is_suspended(frame *f)
{
	if (layout.minor == 10)
		return AT(signed char, f, layout.frame_state) == SUSPENDED;
	return AT(signed char, f, layout.generator_state - layout.generator_frame) == SUSPENDED;
}

// Begins a call for a frame that is starting, or finds that of a frame that is resuming. Returns
// the activation, or NULL.
static NOINLINE struct activation *enter_frame(thread *t, frame *f, bool suspends, int throwing)
{
	struct activation *a = suspends ? activation_of(f) : NULL;
	// A frame whose end was not seen may have had this address, and one may be older than the
	// probe.
	bool fresh = !suspends ||
		     (layout.minor == 10 ? AT(int, f, layout.frame_position) < 0
					 : *AT(u8 *, f, layout.frame_position) == RETURN_GENERATOR);

	if (throwing || !fresh)
		return a;

	struct function *function = function_of(t, f, running_frame(t));
	return function && function != &ignored ? call_began(t, f, function, running_frame(t)) : a;
}

// Reports that a frame has returned, yielded or, with a NULL result, raised.
static NOINLINE void leave_frame(thread *t, frame *f, bool suspends, object *result)
{
	// A generator may have been dropped meanwhile, if the probe was stopped.
	struct activation *a = activation_of(f);

	if (!a)
		return;
	if (!result) {
		struct pending p = save_exception();

		// A hook sees only the exception itself.
		if (p.traceback && is(p.value, TYPE_EXCEPTION) && a->begun && a->function->after)
			PyException_SetTraceback(p.value, p.traceback);
		call_ended(t, f, a, NULL, p.value ?: NONE, p.traceback);
		restore_exception(p);
	} else if (suspends && is_suspended(f)) {
		call_yielded(t, a, result);
	} else {
		call_ended(t, f, a, result, NULL, NULL);
	}
}

object *evaluate(thread *t, frame *f, int throwing)
{
	bool suspends = flags_of(code_of(f)) & CODE_SUSPENDS;

	if (UNLIKELY(MAILBOX(PENDING)))
		return request_evaluator(t, f, throwing);
	if (in_callback(t) || stream.stopped)
		return underlying(t, f, throwing);
	if (UNLIKELY((char *)__builtin_frame_address(0) <
		     ((char *)PyThread_tss_get(stack_limit_key) ?: find_stack_limit())))
		return evaluate_unrecorded(t, f, throwing);

	// On 3.11 a generator's first frame only makes the generator.
	bool making = suspends && layout.minor == 11 &&
		      AT(char, f, layout.frame_state) != OWNED_BY_GENERATOR;
	const struct activation *a = making ? NULL : enter_frame(t, f, suspends, throwing);
	bool held = hold_trace_slot(t, a && a->own.slot);
	object *result = underlying(t, f, throwing);

	hold_trace_slot(t, held);
	if (a)
		leave_frame(t, f, suspends, result);
	return result;
}

bool evaluate_frames(evaluator *current, evaluator *on_request)
{
	stack_limit_key = stack_limit_key ?: PyThread_tss_alloc();
	if (!stack_limit_key || PyThread_tss_create(stack_limit_key) != 0)
		return false;
	// Another tool that came later may still pass frames on to the probe.
	underlying = underlying ?: current;
	request_evaluator = on_request;
	_PyInterpreterState_SetEvalFrameFunc(PyInterpreterState_Get(), evaluate);
	return true;
}

void stop_evaluating(void)
{
	if (_PyInterpreterState_GetEvalFrameFunc(PyInterpreterState_Get()) == evaluate)
		_PyInterpreterState_SetEvalFrameFunc(PyInterpreterState_Get(), underlying);
}

bool evaluating(void)
{
	return too_deep ||
	       _PyInterpreterState_GetEvalFrameFunc(PyInterpreterState_Get()) == evaluate;
}
