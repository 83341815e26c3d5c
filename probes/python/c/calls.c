#include "calls.h"

#include "hooks.h"
#include "identity.h"
#include "records.h"
#include "taps.h"
#include "types.h"
#include "values.h"

#define MOST_YIELDS 8
#define MOST_RAISES 8

void mark_long_path(struct activation *a, u32 edge)
{
	a->long_path = a->long_path ?: PyMem_RawCalloc(MOST_EDGES / 64, sizeof(u64));
	if (a->long_path)
		a->long_path[edge / 64] |= 1ULL << edge % 64;
}

// Returns whether an object may be mutable: it is not NULL, None, a str, an int or bytes.
INLINE bool can_change(const object *o)
{
	return o && o != NONE && !(o->type->flags & (TYPE_STR | TYPE_INT | TYPE_BYTES));
}

// Gives an activation its span, and sends the call record with the arguments. It keeps the
// arguments' fingerprints, so that the end of the call can tell which have changed.
INLINE void send_call(frame *f, struct activation *a, struct span_context span_context)
{
	struct function *function = a->function;
	u16 numbers[CALL_PARAMETERS];
	u32 identities[CALL_PARAMETERS];
	int count = function->parameters;

	if (UNLIKELY(function->epoch != stream.epoch))
		define_function(function);
	for (int i = 0; i < count; i++) {
		object *o = local_at(f, function->places[i]);
		u64 fingerprint = o ? fingerprint_value(o, READ_FOR_CALL) : 0;

		a->arguments[i].address = can_change(o) ? o : NULL;
		a->arguments[i].fingerprint = fingerprint;
		numbers[i] = o ? send_fingerprinted(o, READ_FOR_CALL, fingerprint) : 0;
		identities[i] = can_change(o) ? identity_of(o) : 0;
	}
	a->own = new_span();
	a->span_context.mark = span_context.mark;
	a->line = -1;
	if (UNLIKELY(!a->own.slot))
		return;
	publish_line(a, 0);

	u8 *at = begin_record(RECORD_CALL, 5 * LONGEST_VARINT + count * LONGEST_OPERAND);
	at = put_uint(put_uint(at, a->own.slot), slot_for(span_context.parent));
	at = put_uint(put_uint(at, span_context.line), function->number);
	at = put_uint(at, count);
	for (int i = 0; i < count; i++)
		at = put_operand(at, numbers[i], identities[i]);
	end_record(at);
	if (UNLIKELY(function->locals))
		begin_steps(a);
}

struct activation *call_began(thread *t, frame *f, struct function *function, frame *caller)
{
	object *code = code_of(f);
	struct activation *a = activation_at(f);

	// A task's first frame has been linked to whoever made the task.
	if (UNLIKELY(a) && (a->begun || a->code != code || !(flags_of(code) & CODE_SUSPENDS))) {
		call_dropped(t, a, ENDING_UNSEEN);
		a = NULL;
	}
	if (!(a = a ?: add_activation(f, code)))
		return NULL;
	a->begun = true, a->function = function;
	function->activations++;
	if (UNLIKELY(function->of_effect) && in_skipped_request(caller)) {
		remove_activation(a);
		return NULL;
	}
	if (UNLIKELY(function->before) && !stream.stopped)
		a->state =
			run_hook(t, function->before, f, (struct hook_call){a, caller}, NULL, NULL);
	if (function->number && !is_muted(function) && begin_event(t) && !refresh_muted(function)) {
		struct span_context span_context = span_context_of(a, caller);

		if (!span_context.hidden)
			send_call(f, a, span_context);
	}
	return a;
}

void call_yielded(thread *t, struct activation *a, object *value)
{
	bool recorded = a->own.slot && a->function->yields;

	if (!recorded && LIKELY(!a->tap))
		return;
	// An async generator is also suspended when it awaits, and wraps what it yields.
	if (flags_of(a->code) & CODE_ASYNC_GENERATOR) {
		if (!same(value->type->name, "async_generator_wrapped_value"))
			return;
		value = ((struct holder *)value)->held;
	}
	if (UNLIKELY(a->tap) && !report_to_tap(a->tap, TAP_ITEM, value, NULL))
		tap_activation(a, NULL);
	if (recorded && a->yields++ < MOST_YIELDS && begin_event(t) && slot_for(a->own)) {
		u16 number = send_value(value, READ_FOR_CALL);

		end_record(
			put_number(put_uint(begin_record(RECORD_YIELD, 16), a->own.slot), number));
	}
}

// Sends the record of an exception that has reached a call.
static void send_raise(struct activation *a, object *exception, object *traceback)
{
	u16 number = send_error(exception, traceback);
	u8 *at = put_uint(begin_record(RECORD_RAISE, 32), a->own.slot);

	end_record(put_uint(put_number(at, number), (u64)exception));
	a->raised = exception;
}

void send_current_lines(thread *t)
{
	for (u64 i = 0; i < activations.size; i++) {
		for (struct activation *a = activations.buckets[i]; a; a = a->next) {
			if (!a->own.slot || !begin_event(t) || !slot_for(a->own))
				continue;
			u8 *at = begin_record(RECORD_REACHED, 2 * LONGEST_VARINT);

			a->interrupted = true;
			end_record(put_uint(put_uint(at, a->own.slot), a->line > 0 ? a->line : 0));
		}
	}
}

void call_raised(thread *t, struct activation *a, object *exception, object *traceback)
{
	struct type *type = exception->type;

	// KeyboardInterrupt passes through every open call. The first call that sees it reports the
	// lines of all.
	if (UNLIKELY(type == PyExc_KeyboardInterrupt) && a->own.slot && !a->interrupted)
		send_current_lines(t);
	a->raised = NULL;
	// These exceptions are how loops, awaits and generators end, and are not errors.
	if (type == PyExc_StopIteration || type == PyExc_StopAsyncIteration ||
	    type == PyExc_GeneratorExit || a->raises >= MOST_RAISES || !a->own.slot)
		return;
	a->raises++;
	if (begin_event(t) && slot_for(a->own))
		send_raise(a, exception, traceback);
}

// Sends the new value of each argument that has changed, and returns the place after the last of
// them. An argument whose name was bound anew cannot be followed.
INLINE u32 send_changes(frame *f, const struct activation *a, u16 *numbers)
{
	u32 count = 0;

	for (int i = 0; i < a->function->parameters; i++) {
		object *o = a->arguments[i].address;

		numbers[i] = 0;
		if (!o || o != local_at(f, a->function->places[i]))
			continue;
		u64 fingerprint = fingerprint_value(o, READ_FOR_CALL);
		if (fingerprint != a->arguments[i].fingerprint) {
			numbers[i] = send_fingerprinted(o, READ_FOR_CALL, fingerprint);
			count = i + 1;
		}
	}
	return count;
}

// Sends the record of a call's end, with its result, its changed arguments and its path.
INLINE void send_return(struct activation *a, u8 ending, object *result, const u16 *changed,
			u32 count)
{
	u16 number = send_value(result, READ_FOR_CALL);
	u32 identity = can_change(result) ? identity_of(result) : 0;
	u64 *path = a->long_path ?: a->path;
	size_t words = a->long_path ? MOST_EDGES / 64 : SHORT_PATH;

	if (UNLIKELY(a->long_path))
		copy((u8 *)path, a->path, sizeof(a->path));
	while (words && !path[words - 1])
		words--;

	size_t size = words ? words * 8 - __builtin_clzll(path[words - 1]) / 8 : 0;
	u8 *at = begin_record(RECORD_RETURN, 6 * LONGEST_VARINT + 2 * count + size);
	at = put_operand(put_uint(put_uint(at, a->own.slot), ending), number, identity);
	at = put_numbers(put_uint(at, a->yields), changed, count);
	end_record(put_string(at, path, size));
}

// Returns the ending of a suspended call that is closed early. To be closed early is an ordinary
// end for a generator, but not for a coroutine.
static u8 ending_when_closed(const struct activation *a)
{
	return a->yields ? ENDING_RETURNED : ENDING_ABANDONED;
}

void call_ended(thread *t, frame *f, struct activation *a, object *result, object *exception,
		object *traceback)
{
	if (UNLIKELY(!result && a->locals))
		send_step(a, -1);
	if (UNLIKELY(a->tap))
		report_to_tap(a->tap, result ? TAP_EXHAUSTED : TAP_FAILED, exception, NULL);
	if (a->own.slot && begin_event(t) && slot_for(a->own)) {
		u16 changed[CALL_PARAMETERS];
		u8 ending = ENDING_RETURNED;

		if (LIKELY(result)) {
			if (a->line > 0 && !is_muted(a->function))
				call_reached(a, -1);
		} else if (exception->type == PyExc_GeneratorExit) {
			ending = ending_when_closed(a);
		} else {
			ending = ENDING_THREW;
			if (a->raised != exception)
				send_raise(a, exception, traceback);
		}
		u32 count = send_changes(f, a, changed);
		send_return(a, ending, result, changed, count);
	}
	// The hook at the end is skipped if the hook at the start failed.
	if (UNLIKELY(a->begun && a->function->after) && (a->state || !a->function->before) &&
	    !stream.stopped) {
		release(a->own);
		a->own = (struct span){0};
		Py_DecRef(run_hook(
			t, a->function->after, f,
			(struct hook_call){a, layout.minor < 12 ? running_frame(t) : caller_of(f)},
			result, exception));
	}
	remove_activation(a);
}

void call_dropped(thread *t, struct activation *a, u8 ending)
{
	if (a->own.slot && begin_event(t) && slot_for(a->own))
		send_return(a, ending == ENDING_ABANDONED ? ending_when_closed(a) : ending, NULL,
			    NULL, 0);
	remove_activation(a);
}

void drop_calls_of(const struct function *function)
{
	for (u64 i = 0; i < activations.size; i++) {
		for (struct activation *a = activations.buckets[i]; a;) {
			if (function ? a->function != function : !a->yields || a->state) {
				a = a->next;
				continue;
			}
			call_dropped(PyThreadState_Get(), a, ENDING_ABANDONED);
			a = activations.buckets[i];
		}
	}
}
