// Sends each line that a call of a zoomed function runs, and the locals that change.
#pragma once

#include "activations.h"

void begin_steps(struct activation *);
// Sends what the line that was running has changed, and then the next, unless that is the exit.
void send_step(struct activation *, i32 line);
