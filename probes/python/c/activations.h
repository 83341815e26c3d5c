// An activation is what the probe remembers of one running or suspended frame. Activations are kept
// in a hash table by the frame's address.
//
// It keeps no stack of its own. A call's parent is found by going up the interpreter's frames,
// which is right for threads, generators, tasks and greenlets alike.
#pragma once

#include "functions.h"
#include "spans.h"

#define SHORT_PATH 4

// Where the spans that some code begins belong in the recording.
struct span_context {
	struct span parent;
	// The line of the parent that led to this code.
	i32 line;
	// A hook's tag, which all beneath its frame inherits.
	i32 mark;
	// True if the code is not to be recorded.
	bool hidden;
};

struct activation {
	// The address of a frame, or of a contextvars.Context whose creator is remembered.
	void *key;
	// Distinguishes the frame from an earlier frame at the same address, whose end was not
	// seen.
	object *code;
	struct activation *next;
	struct function *function;
	// The frame's own span, if it is recorded.
	struct span own;
	// If linked is true, this replaces the span context that the calling frames would give.
	struct span_context span_context;
	bool linked;
	// True if the link is to another thread or task, which may have begun before the running
	// test.
	bool remote;
	bool begun;
	// True once the collector has been sent the line at which an interruption found the call.
	bool interrupted;
	u8 raises;
	i32 line;
	u64 yields;
	// The exception that was last reported for the frame. Only its address is used.
	object *raised;
	// What the hook at its start returned.
	object *state;
	// The callback that is told what a generator yields.
	object *tap;
	// A bit for each edge. A long function's are in long_path, from the first.
	u64 path[SHORT_PATH], *long_path;
	// The fingerprint of each local variable, if the function is zoomed.
	u64 *locals;
	// The arguments at the start of the call. Their addresses are only compared, since a
	// reference would keep the objects alive.
	struct {
		object *address;
		u64 fingerprint;
	} arguments[CALL_PARAMETERS];
};

extern struct activations {
	struct activation **buckets;
	u64 size, count;
	int shift;
} activations;

// Creates the table. Returns false if memory has run out.
bool activations_start(void);
// Adds an empty activation to the table. Returns NULL if memory has run out.
struct activation *add_activation(void *key, object *code);
// Takes an activation out of the table, and releases the spans and objects that it holds.
void remove_activation(struct activation *);
void remove_activations(void);
// Gives a frame a span context that does not come from its callers.
void link_activation(struct activation *, struct span_context, bool remote);
// Returns the span context of a call that is made from a frame, which may be NULL.
struct span_context span_context_beneath(frame *);
// Returns the span context within a frame that has an activation. The caller is passed apart, since
// the interpreter may not have linked the frame to it yet.
struct span_context span_context_of(const struct activation *, frame *caller);

INLINE struct activation **bucket_for(const void *key)
{
	return &activations.buckets[(u64)key * 0x9e3779b97f4a7c15 >> activations.shift];
}

// Returns the activation with a key, or NULL. It may be one that an earlier frame left there.
INLINE struct activation *activation_at(const void *key)
{
	struct activation *a = *bucket_for(key);

	while (a && a->key != key)
		a = a->next;
	return a;
}

// Returns a frame's activation, or NULL. An entry that an earlier frame left at the address is
// ignored.
INLINE struct activation *activation_of(frame *f)
{
	struct activation *a = activation_at(f);

	return a && a->code == code_of(f) ? a : NULL;
}
