// The ways in which the interpreter tells the probe what happens.
#pragma once

#include "cpython.h"

// From 3.12 on: returns the callback for a sys.monitoring event, by the event's name.
object *monitoring_callback(const char *event, object *disable);
// Before 3.12: has every frame evaluated through the probe. evaluating says whether that still
// holds.
bool evaluate_frames(void);
bool evaluating(void);
void stop_evaluating(void);
evaluator evaluate;
// Has a function called whenever the bell rings, or with NULL no more.
void stand_by(object *attendant);
// Rings the bell from within. Whatever evaluates frames must then pass them to on_ring.
void ring(void);
evaluator on_ring;
// Returns what evaluates frames, or will again once the bell has been heard.
evaluator *evaluator_in_force(void);
