// Lets a collector call on the probe at no cost to a program that nobody records.
//
// The collector puts on_ring where the interpreter has its function for evaluating frames. So the
// next call on any thread hears the bell, and that takes neither a thread nor a signal.
#include "../../batch/c/mailbox.h"
#include "../../batch/c/stream.h"
#include "hooks.h"
#include "listeners.h"

static object *attendant;
static evaluator *idle;

object *on_ring(thread *t, frame *f, int throwing)
{
	void *interpreter = PyInterpreterState_Get();

	// A hook that another thread is in the middle of holds what the attendant would free.
	if (throwing || hooks_running > 0 || in_callback(t))
		return idle(t, f, throwing);
	if (_PyInterpreterState_GetEvalFrameFunc(interpreter) == on_ring)
		_PyInterpreterState_SetEvalFrameFunc(interpreter, idle);
	MAILBOX(PENDING) = 0;
	// The attendant may give other threads their turn, and none must begin a hook then.
	stream_stop();
	if (attendant)
		Py_DecRef(call_quietly(t, attendant, NULL, 0, NULL));
	return (evaluating() ? evaluate : idle)(t, f, throwing);
}

evaluator *evaluator_in_force(void)
{
	evaluator *now = _PyInterpreterState_GetEvalFrameFunc(PyInterpreterState_Get());

	return now == on_ring ? idle : now;
}

void stand_by(object *function)
{
	void *interpreter = PyInterpreterState_Get();
	evaluator **hook = interpreter;

	attendant = function;
	if (!function)
		return;
	idle = _PyInterpreterState_GetEvalFrameFunc(interpreter);
	_PyInterpreterState_SetEvalFrameFunc(interpreter, on_ring);
	while (*hook != on_ring)
		hook++;
	_PyInterpreterState_SetEvalFrameFunc(interpreter, idle);
	MAILBOX(HOOK) = (u64)hook, MAILBOX(IDLE) = (u64)*hook, MAILBOX(TRAP) = (u64)on_ring;
}

void ring(void)
{
	void *interpreter = PyInterpreterState_Main();

	MAILBOX(PENDING) = 1;
	if (_PyInterpreterState_GetEvalFrameFunc(interpreter) == idle)
		_PyInterpreterState_SetEvalFrameFunc(interpreter, on_ring);
}
