// A tap shows the probe's Python code what passes through one object of the program's: the items
// of an iterator or a generator, or the data of a file or a socket. It holds no reference to the
// object, and takes nothing out of it.
#pragma once

#include "activations.h"

// The first argument of a tap's callback.
enum tap_event {
	TAP_ITEM,
	TAP_EXHAUSTED,
	TAP_FAILED,
	// An iterable has made an iterator, which is the value.
	TAP_ITERATOR,
};

// Taps an object: the callback gets the results of those of its methods that are watched with
// REPORTS_RESULT. This may evict the oldest tap of another object.
void tap_methods(object *, object *callback);
// Sets the callback that is told what a generator yields, or with NULL removes it.
void tap_activation(struct activation *, object *callback);
void untap(object *);
// Returns the callback of an object that is no generator, or NULL.
object *tap_of(const object *);
// Calls the callback with an event, a value and an argument, either of which may be NULL. Returns
// false if the callback wants no more. An exception may be pending.
bool report_to_tap(object *callback, enum tap_event, object *value, object *argument);
