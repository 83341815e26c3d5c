// Asks the probe's Python code what to do with each code object, the first time that it runs.
#pragma once

#include "activations.h"

// Sets the classifier: the Python function that decides whether a code object is recorded or
// hooked.
void functions_start(object *classifier);
// Makes all code be classified again. Returns false once the interpreter has run out of co_extra
// slots, after about 250 times.
bool forget_classifications(void);
// Calls the classifier, and attaches the result to the frame's code. Returns NULL if the classifier
// failed.
struct function *classify_function(thread *, frame *, bool called_from_scope);

// Returns what the probe knows of a frame's code, and classifies the code if it is new. Returns
// NULL if that fails.
INLINE struct function *function_of(thread *t, frame *f, frame *caller)
{
	struct function *function = known_function(code_of(f));

	if (LIKELY(function))
		return function;

	const struct activation *above = caller ? activation_of(caller) : NULL;
	return classify_function(t, f, above && above->own.slot);
}
