// The slots by which the probe and the collector know spans. A slot is used again once nothing
// refers to it, so neither side grows with the length of a run.
#pragma once

#include "../../batch/c/stream.h"
#include "cpython.h"

// A counted reference to a slot. One from an earlier epoch stands for the process's root, as
// slot zero does.
struct span {
	u32 slot, epoch;
};

// The top of the test that is running, or none.
extern struct span running_test;

// Takes a free slot, with one reference. Returns slot zero if memory has run out.
struct span new_span(void);
// Adds a reference to a span's slot, and returns the span.
struct span hold(struct span);
// Drops a reference to a span's slot, and frees the slot with the last one.
void release(struct span);
void set_running_test(struct span);
// Whether a span began before the test that is running did.
bool predates_test(struct span);
// Frees every slot, for a new epoch of the stream.
void forget_spans(void);

// A request that is left out has a span, beneath which nothing is recorded. A thread or a task that
// outlives it is recorded again.
enum skipping {
	NOT_SKIPPED,
	SKIPPED,
	SKIPPED_AND_OVER
};
enum skipping is_skipped(struct span);
void set_skipped(struct span, enum skipping);

// Wraps a span in a capsule that holds a reference, for Python code. Slot zero gives None.
object *span_object(struct span);
// Returns the span in a capsule from span_object, or slot zero for any other object.
struct span span_in(object *);

// Returns a span's slot, or zero if the span is from an earlier epoch.
INLINE u32 slot_for(struct span s)
{
	return s.epoch == stream.epoch ? s.slot : 0;
}
