// The ways in which the interpreter tells the probe what happens.
#pragma once

#include "cpython.h"

// From 3.12 on: returns the callback for a sys.monitoring event, by the event's name.
object *monitoring_callback(const char *event, object *disable);
// Before 3.12: has every frame evaluated through the probe. evaluating says whether that still
// holds.
bool evaluate_frames(void);
bool evaluating(void);
// Puts the probe around a function in C. The hooks are two Python functions, or a word for a link.
bool watch(object *function, object *before, object *after);
