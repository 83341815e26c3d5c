// Puts the probe around functions that are written in C.
#pragma once

#include "cpython.h"

// The hooks are two Python functions. In place of the first there may be the number of a purpose.
bool watch(object *function, object *before, object *after);
// Has the iteration of every object of the same type report to that object's tap, if it has one.
bool watch_iteration(object *);
