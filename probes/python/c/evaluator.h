// Follows calls through the frame evaluator of PEP 523, on Python 3.10 and 3.11.
#pragma once

#include "cpython.h"

// Installs evaluate in front of the current evaluator. While the attach mailbox has a request,
// evaluate passes frames to on_request.
bool evaluate_frames(evaluator *current, evaluator *on_request);
// Returns whether the probe's evaluator is installed. Another tool may have replaced it.
bool evaluating(void);
// Puts the earlier evaluator back, unless another tool has replaced the probe's.
void stop_evaluating(void);
// The probe's frame evaluator. It runs a frame with the earlier evaluator, and reports the frame's
// start and end.
object *evaluate(thread *, frame *, int throwing);
