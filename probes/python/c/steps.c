#include "steps.h"

#include "records.h"
#include "values.h"

// The parts of each of a function's locals.
enum {
	NAME,
	PLACE
};

void begin_steps(struct activation *a)
{
	a->locals = PyMem_RawCalloc(size_of(a->function->locals) + 1, sizeof(*a->locals));
}

NOINLINE void send_step(struct activation *a, i32 line)
{
	object *locals = a->function->locals;

	if (!begin_event(PyThreadState_Get()) || !slot_for(a->own))
		return;
	for (i64 i = 0; i < size_of(locals); i++) {
		object **local = items_of(items_of(locals)[i]);
		object *o = local_at(a->key, PyLong_AsLongLong(local[PLACE]));
		u64 fingerprint = o ? fingerprint_value(o, READ_FOR_CALL) : 0;

		if (fingerprint != a->locals[i]) {
			a->locals[i] = fingerprint;
			send_record(RECORD_LOCAL, (u64[]){a->own.slot, i}, 2,
				    (object *[]){local[NAME], o});
		}
	}
	if (line > 0)
		send_record(RECORD_STEP, (u64[]){a->own.slot, line}, 2, NULL);
}
