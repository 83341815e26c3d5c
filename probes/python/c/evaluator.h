// Follows calls through the frame evaluator of PEP 523, on Python 3.10 and 3.11.
#pragma once

#include "cpython.h"

// Installs evaluate in front of the current evaluator. While the attach mailbox has a request,
// evaluate passes frames to on_request.
bool evaluate_frames(evaluator *current, evaluator *on_request);
// Returns false if another tool has replaced the probe's evaluator.
bool evaluating(void);
void stop_evaluating(void);
object *evaluate(thread *, frame *, int throwing);
