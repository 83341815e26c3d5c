// Lets a collector attach, at no cost to a program that nobody records.
#pragma once

#include "cpython.h"

// Sets the Python function that handles each request in the attach mailbox, or with NULL none.
void stand_by(object *handler);
// Posts a request from within the process, so that the handler runs before the next call.
void post_request(void);
// The frame evaluator that runs the handler, and then evaluates the frame as usual.
object *handle_request(thread *, frame *, int throwing);
// Returns the interpreter's evaluator, or the one that handle_request has replaced for the moment.
evaluator *underlying_evaluator(void);
