#include "taps.h"

#include "hooks.h"

// Nothing says when a tapped object is freed, so the table has a fixed size and drops its oldest
// entries. The callback of a dropped entry is never called for the end.
#define SETS 256
#define WAYS 8
// A tapped object and its callback. The table is a set-associative cache by address.
static struct tap {
	const object *address;
	struct type *type;
	object *callback;
	u64 serial;
} taps[SETS][WAYS];
static u64 last_serial, tapped;

// Returns the WAYS entries among which an object's tap may be.
static struct tap *set_for(const object *o)
{
	return taps[(u64)o * 0x9e3779b97f4a7c15 >> 56];
}

static struct tap *find_tap(const object *o)
{
	struct tap *set = set_for(o);

	for (int i = 0; tapped && i < WAYS; i++) {
		if (set[i].address == o)
			return &set[i];
	}
	return NULL;
}

static void clear_tap(struct tap *tap)
{
	if (!tap || !tap->address)
		return;

	object *callback = tap->callback;
	*tap = (struct tap){0};
	tapped--;
	Py_DecRef(callback);
}

object *tap_of(const object *o)
{
	const struct tap *tap = find_tap(o);

	return tap && tap->type == o->type ? tap->callback : NULL;
}

void untap(object *o)
{
	clear_tap(find_tap(o));
}

void tap_methods(object *o, object *callback)
{
	struct tap *set = set_for(o), *oldest = set;

	untap(o);
	for (int i = 1; i < WAYS; i++)
		oldest = set[i].serial < oldest->serial ? &set[i] : oldest;
	clear_tap(oldest);
	*oldest = (struct tap){o, o->type, owned(callback), ++last_serial};
	tapped++;
}

void tap_activation(struct activation *a, object *callback)
{
	object *earlier = a->tap;

	a->tap = callback ? owned(callback) : NULL;
	Py_DecRef(earlier);
}

bool report_to_tap(object *callback, enum tap_event event, object *value, object *argument)
{
	thread *t = PyThreadState_Get();

	if (stream.stopped)
		return false;

	struct pending p = save_exception();
	// The callback may remove its own tap.
	object *held = owned(callback);
	object *args[] = {PyLong_FromLongLong(event), value ?: NONE, argument ?: NONE};
	object *answer = call_untraced(t, held, args, 3, NULL);
	bool goes_on = answer == &_Py_TrueStruct;

	Py_DecRef(answer);
	Py_DecRef(args[0]);
	Py_DecRef(held);
	restore_exception(p);
	return goes_on;
}
