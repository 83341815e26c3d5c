// What the probe remembers of running and suspended frames, by their addresses.
//
// It keeps no stack of its own. A call's parent is found by going up the interpreter's frames,
// which is right for threads, generators, tasks and greenlets alike.
#pragma once

#include "functions.h"
#include "spans.h"

#define SHORT_PATH 4

// Where in the recording some code runs.
struct setting {
	struct span parent;
	// The parent's line that led here.
	i32 line;
	// A hook's tag, which all beneath its frame inherits.
	i32 mark;
	// Nothing here is recorded.
	bool hidden;
};

struct activity {
	// A frame, or a context that remembers who made it.
	void *key;
	// Tells a frame from an earlier one at its address, whose end was not seen.
	object *code;
	struct activity *next;
	struct function *function;
	// The frame's own span, if it is recorded.
	struct span own;
	// If it is linked, this takes the place of what the frames above it say.
	struct setting setting;
	bool linked;
	// The link is to another thread or task, which may have begun before the test that is
	// running.
	bool remote;
	bool begun;
	// The collector has been told where an interruption found it.
	bool interrupted;
	u8 raises;
	i32 line;
	u64 yields;
	// The exception that was last reported of it.
	object *raised;
	// What the hook at its start returned.
	object *state;
	// The callback that is told what a generator yields.
	object *tap;
	// A bit for each edge. A long function's are in long_path, from the first.
	u64 path[SHORT_PATH], *long_path;
	// The print of each local, if its function is zoomed.
	u64 *locals;
	// These are compared and never followed: holding them would keep them alive.
	struct {
		object *address;
		u64 print;
	} arguments[MOST_PARAMETERS];
};

extern struct activities {
	struct activity **buckets;
	u64 size, count;
	int shift;
} activities;

bool frames_start(void);
// Returns NULL if memory has run out.
struct activity *add_activity(void *key, object *code);
void remove_activity(struct activity *);
void remove_activities(void);
void link_activity(struct activity *, struct setting, bool remote);
// The setting of a call that is made from a frame, which may be NULL.
struct setting setting_beneath(frame *);
// The same for a frame with an activity, whose own caller may not be set yet.
struct setting setting_of(const struct activity *, frame *caller);

INLINE struct activity **bucket_for(const void *key)
{
	return &activities.buckets[(u64)key * 0x9e3779b97f4a7c15 >> activities.shift];
}

INLINE struct activity *activity_at(const void *key)
{
	struct activity *a = *bucket_for(key);

	while (a && a->key != key)
		a = a->next;
	return a;
}

INLINE struct activity *activity_of(frame *f)
{
	struct activity *a = activity_at(f);

	return a && a->code == code_of(f) ? a : NULL;
}
