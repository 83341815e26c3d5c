// Sends each line that a call of a zoomed function runs, and the locals that change.
#pragma once

#include "activations.h"

// Allocates the fingerprints of a zoomed call's locals, which turns its steps on.
void begin_steps(struct activation *);
// Sends the locals that the last line has changed, and then the line that begins, unless that is -1
// for the exit.
void send_step(struct activation *, i32 line);
