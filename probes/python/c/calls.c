#include "calls.h"

#include "hooks.h"
#include "records.h"
#include "taps.h"
#include "types.h"
#include "values.h"

#define MOST_YIELDS 8
#define MOST_RAISES 8

void mark_long_path(struct activity *a, u32 edge)
{
	a->long_path = a->long_path ?: PyMem_RawCalloc(MOST_EDGES / 64, sizeof(u64));
	if (a->long_path)
		a->long_path[edge / 64] |= 1ULL << edge % 64;
}

INLINE bool can_change(const object *o)
{
	return o && o != NONE && !(o->type->flags & (TYPE_STR | TYPE_INT | TYPE_BYTES));
}

INLINE void send_call(frame *f, struct activity *a, struct setting setting)
{
	struct function *function = a->function;
	u16 numbers[MOST_PARAMETERS];

	if (UNLIKELY(function->epoch != stream.epoch))
		describe(function);
	for (int i = 0; i < function->parameters; i++) {
		object *o = local_at(f, function->places[i]);
		u64 print = o ? print_value(o, REACH_PLAIN) : 0;

		a->arguments[i].address = can_change(o) ? o : NULL;
		a->arguments[i].print = print;
		numbers[i] = o ? send_printed(o, REACH_PLAIN, print) : 0;
	}
	a->own = new_span();
	a->setting.mark = setting.mark;
	a->line = -1;
	if (UNLIKELY(!a->own.slot))
		return;
	show_line(a, 0);

	u8 *at = begin_record(RECORD_CALL, 5 * LONGEST_VARINT + sizeof(numbers));
	at = put_uint(put_uint(at, a->own.slot), slot_for(setting.parent));
	at = put_uint(put_uint(at, setting.line), function->number);
	end_record(put_numbers(at, numbers, function->parameters));
	if (UNLIKELY(function->locals))
		begin_steps(a);
}

struct activity *call_began(thread *t, frame *f, struct function *function, frame *caller)
{
	object *code = code_of(f);
	struct activity *a = activity_at(f);

	// A task's first frame has been linked to whoever made the task.
	if (UNLIKELY(a) && (a->begun || a->code != code || !(flags_of(code) & CODE_SUSPENDS))) {
		call_dropped(t, a, ENDING_UNSEEN);
		a = NULL;
	}
	if (!(a = a ?: add_activity(f, code)))
		return NULL;
	a->begun = true, a->function = function;
	function->activities++;
	if (UNLIKELY(function->of_effect) && in_skipped_request(caller)) {
		remove_activity(a);
		return NULL;
	}
	if (UNLIKELY(function->before) && !stream.stopped)
		a->state =
			run_hook(t, function->before, f, (struct occasion){a, caller}, NULL, NULL);
	if (function->number && !is_muted(function) && awake(t) && !learn_muting(function)) {
		struct setting setting = setting_of(a, caller);

		if (!setting.hidden)
			send_call(f, a, setting);
	}
	return a;
}

void call_yielded(thread *t, struct activity *a, object *value)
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
		tap_activity(a, NULL);
	if (recorded && a->yields++ < MOST_YIELDS && awake(t) && slot_for(a->own)) {
		u16 number = send_value(value, REACH_PLAIN);

		end_record(
			put_number(put_uint(begin_record(RECORD_YIELD, 16), a->own.slot), number));
	}
}

static void send_raise(struct activity *a, object *exception, object *traceback)
{
	u16 number = send_error(exception, traceback);
	u8 *at = put_uint(begin_record(RECORD_RAISE, 32), a->own.slot);

	end_record(put_uint(put_number(at, number), (u64)exception));
	a->raised = exception;
}

void send_whereabouts(thread *t)
{
	for (u64 i = 0; i < activities.size; i++) {
		for (struct activity *a = activities.buckets[i]; a; a = a->next) {
			if (!a->own.slot || !awake(t) || !slot_for(a->own))
				continue;
			u8 *at = begin_record(RECORD_REACHED, 2 * LONGEST_VARINT);

			a->interrupted = true;
			end_record(put_uint(put_uint(at, a->own.slot), a->line > 0 ? a->line : 0));
		}
	}
}

void call_raised(thread *t, struct activity *a, object *exception, object *traceback)
{
	struct type *type = exception->type;

	// Each call that Ctrl-C passes comes here, and the first speaks for all.
	if (UNLIKELY(type == PyExc_KeyboardInterrupt) && a->own.slot && !a->interrupted)
		send_whereabouts(t);
	a->raised = NULL;
	// These end loops, awaits and generators.
	if (type == PyExc_StopIteration || type == PyExc_StopAsyncIteration ||
	    type == PyExc_GeneratorExit || a->raises >= MOST_RAISES || !a->own.slot)
		return;
	a->raises++;
	if (awake(t) && slot_for(a->own))
		send_raise(a, exception, traceback);
}

// Returns how many of the numbers count. An argument whose name was bound anew cannot be followed.
INLINE u32 send_changes(frame *f, const struct activity *a, u16 *numbers)
{
	u32 count = 0;

	for (int i = 0; i < a->function->parameters; i++) {
		object *o = a->arguments[i].address;

		numbers[i] = 0;
		if (!o || o != local_at(f, a->function->places[i]))
			continue;
		u64 print = print_value(o, REACH_PLAIN);
		if (print != a->arguments[i].print) {
			numbers[i] = send_printed(o, REACH_PLAIN, print);
			count = i + 1;
		}
	}
	return count;
}

INLINE void send_return(struct activity *a, u8 ending, u16 result, const u16 *changed, u32 count)
{
	u64 *path = a->long_path ?: a->path;
	size_t words = a->long_path ? MOST_EDGES / 64 : SHORT_PATH;

	if (UNLIKELY(a->long_path))
		copy((u8 *)path, a->path, sizeof(a->path));
	while (words && !path[words - 1])
		words--;

	size_t size = words ? words * 8 - __builtin_clzll(path[words - 1]) / 8 : 0;
	u8 *at = begin_record(RECORD_RETURN, 6 * LONGEST_VARINT + 2 * count + size);
	at = put_number(put_uint(put_uint(at, a->own.slot), ending), result);
	at = put_numbers(put_uint(at, a->yields), changed, count);
	end_record(put_string(at, path, size));
}

// To be closed early is an ordinary end for a generator, but not for a coroutine.
static u8 ending_when_closed(const struct activity *a)
{
	return a->yields ? ENDING_RETURNED : ENDING_ABANDONED;
}

void call_ended(thread *t, frame *f, struct activity *a, object *result, object *exception,
		object *traceback)
{
	if (UNLIKELY(!result && a->locals))
		send_step(a, -1);
	if (UNLIKELY(a->tap))
		report_to_tap(a->tap, result ? TAP_EXHAUSTED : TAP_FAILED, exception, NULL);
	if (a->own.slot && awake(t) && slot_for(a->own)) {
		u16 changed[MOST_PARAMETERS];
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
		send_return(a, ending, send_value(result, REACH_PLAIN), changed, count);
	}
	// A hook that failed at the start has no end.
	if (UNLIKELY(a->begun && a->function->after) && (a->state || !a->function->before) &&
	    !stream.stopped) {
		release(a->own);
		a->own = (struct span){0};
		Py_DecRef(run_hook(
			t, a->function->after, f,
			(struct occasion){a, layout.minor < 12 ? running_frame(t) : caller_of(f)},
			result, exception));
	}
	remove_activity(a);
}

void call_dropped(thread *t, struct activity *a, u8 ending)
{
	if (a->own.slot && awake(t) && slot_for(a->own))
		send_return(a, ending == ENDING_ABANDONED ? ending_when_closed(a) : ending, 0, NULL,
			    0);
	remove_activity(a);
}

void drop_calls_of(const struct function *function)
{
	for (u64 i = 0; i < activities.size; i++) {
		for (struct activity *a = activities.buckets[i]; a;) {
			if (function ? a->function != function : !a->yields || a->state) {
				a = a->next;
				continue;
			}
			call_dropped(PyThreadState_Get(), a, ENDING_ABANDONED);
			a = activities.buckets[i];
		}
	}
}
