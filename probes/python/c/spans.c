#include "spans.h"

static struct slot_state {
	// The count of references, or for a free slot the next free one.
	u32 references;
	// How many tests had begun when the span did.
	u32 tests;
	enum skipping skipping;
} * slots;
static u32 used, capacity, first_free, tests;
static const char capsule_name[] = "rootline.span";

struct span running_test;

void forget_spans(void)
{
	used = first_free = 0;
}

struct span new_span(void)
{
	u32 slot = first_free;

	if (LIKELY(slot)) {
		first_free = slots[slot].references;
	} else {
		if (used + 1 >= capacity) {
			struct slot_state *more =
				PyMem_RawRealloc(slots, (capacity * 2ULL + 256) * sizeof(*more));

			if (!more)
				return (struct span){0};
			slots = more, capacity = capacity * 2 + 256;
		}
		slot = ++used;
	}
	slots[slot] = (struct slot_state){1, tests, NOT_SKIPPED};
	return (struct span){slot, stream.epoch};
}

struct span hold(struct span s)
{
	if (slot_for(s))
		slots[s.slot].references++;
	return s;
}

void release(struct span s)
{
	if (slot_for(s) && !--slots[s.slot].references) {
		slots[s.slot].references = first_free;
		first_free = s.slot;
	}
}

void set_running_test(struct span top)
{
	release(running_test);
	running_test = hold(top);
	if (slot_for(top))
		slots[top.slot].tests = ++tests;
}

bool predates_test(struct span s)
{
	return slot_for(running_test) && (!slot_for(s) || slots[s.slot].tests != tests);
}

enum skipping is_skipped(struct span s)
{
	return slot_for(s) ? slots[s.slot].skipping : NOT_SKIPPED;
}

void set_skipped(struct span s, enum skipping skipping)
{
	if (slot_for(s))
		slots[s.slot].skipping = skipping;
}

static void release_capsule(object *capsule)
{
	release(span_in(capsule));
}

object *span_object(struct span s)
{
	if (!slot_for(s))
		return owned(NONE);
	object *capsule = PyCapsule_New((void *)((u64)s.epoch << 32 | hold(s).slot), capsule_name,
					release_capsule);
	if (!capsule)
		release(s);
	return capsule;
}

struct span span_in(object *o)
{
	u64 packed =
		PyCapsule_IsValid(o, capsule_name) ? (u64)PyCapsule_GetPointer(o, capsule_name) : 0;

	return (struct span){packed, packed >> 32};
}
