// The collector writes the address of handle_request where the interpreter keeps its frame
// evaluator. So the next call on any thread reads the attach mailbox. A thread of the probe's would
// make fork warn, and a signal would end signal.pause.
#include "standby.h"

#include "../../batch/c/mailbox.h"
#include "../../batch/c/stream.h"
#include "evaluator.h"
#include "hooks.h"

static object *request_handler;
static evaluator *idle;

object *handle_request(thread *t, frame *f, int throwing)
{
	void *interpreter = PyInterpreterState_Get();

	// A hook that is running on another thread may be using what the handler would free.
	if (throwing || hooks_running > 0 || in_callback(t))
		return idle(t, f, throwing);
	if (_PyInterpreterState_GetEvalFrameFunc(interpreter) == handle_request)
		_PyInterpreterState_SetEvalFrameFunc(interpreter, idle);
	MAILBOX(PENDING) = 0;
	// The handler may release the GIL, and no other thread must begin a hook meanwhile.
	stream_stop();
	if (request_handler)
		Py_DecRef(call_untraced(t, request_handler, NULL, 0, NULL));
	return (evaluating() ? evaluate : idle)(t, f, throwing);
}

evaluator *underlying_evaluator(void)
{
	evaluator *now = _PyInterpreterState_GetEvalFrameFunc(PyInterpreterState_Get());

	return now == handle_request ? idle : now;
}

void stand_by(object *function)
{
	void *interpreter = PyInterpreterState_Get();
	evaluator **hook = interpreter;

	request_handler = function;
	if (!function)
		return;
	idle = _PyInterpreterState_GetEvalFrameFunc(interpreter);
	_PyInterpreterState_SetEvalFrameFunc(interpreter, handle_request);
	while (*hook != handle_request)
		hook++;
	_PyInterpreterState_SetEvalFrameFunc(interpreter, idle);
	MAILBOX(HOOK) = (u64)hook, MAILBOX(IDLE) = (u64)*hook, MAILBOX(TRAP) = (u64)handle_request;
}

void post_request(void)
{
	void *interpreter = PyInterpreterState_Main();

	MAILBOX(PENDING) = 1;
	if (_PyInterpreterState_GetEvalFrameFunc(interpreter) == idle)
		_PyInterpreterState_SetEvalFrameFunc(interpreter, handle_request);
}
