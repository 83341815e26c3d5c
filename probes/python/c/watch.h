// Puts the probe around functions that are written in C.
#pragma once

#include "cpython.h"

// Runs two Python hooks around a function in C. In place of the first hook there may be a number
// from enum purpose. Returns false if the function cannot be watched.
bool watch(object *function, object *before, object *after);
// Reports each item that is taken from an iterable to a tap's callback. Returns false if the items
// cannot be seen.
bool tap_items(object *iterable, object *callback);
