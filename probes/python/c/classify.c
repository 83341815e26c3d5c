#include "classify.h"

#include "calls.h"
#include "hooks.h"

static object *classifier;
static u32 last_number;

// The parts of what the classifier returns, and of a description.
enum {
	DESCRIPTION,
	PLACES,
	BEFORE,
	AFTER,
	LOCALS,
	OF_EFFECT
};
enum {
	FIRST_LINE = 4,
	LAST_LINE,
	FLAGS
};

// Frees what the probe knows of a code object, and ends its open calls. The interpreter calls this
// when it frees the code.
static void forget_function(void *extra)
{
	struct function *f = extra;

	if (!f || f == &ignored)
		return;
	if (f->activations)
		drop_calls_of(f);
	Py_DecRef(f->description);
	Py_DecRef(f->before);
	Py_DecRef(f->after);
	Py_DecRef(f->locals);
	PyMem_RawFree(f->edges_to);
	PyMem_RawFree(f->edges);
	PyMem_RawFree(f);
}

void functions_start(object *classify)
{
	classifier = owned(classify);
}

bool forget_classifications(void)
{
	i64 index = (PyUnstable_Eval_RequestCodeExtraIndex
			     ?: _PyEval_RequestCodeExtraIndex)(forget_function);

	function_index = index < 0 ? function_index : index;
	return index >= 0;
}

// Fills in a recorded function from the classifier's description, and gives it a number. Returns
// false if memory has run out.
static bool take_description(struct function *f, object *description, object *places)
{
	object **parts = items_of(description);

	f->first_line = PyLong_AsLongLong(parts[FIRST_LINE]);
	f->lines = PyLong_AsLongLong(parts[LAST_LINE]) - f->first_line + 1;
	f->yields = PyLong_AsLongLong(parts[FLAGS]) & FUNCTION_YIELDS;
	f->parameters = least(size_of(places), CALL_PARAMETERS);
	for (int i = 0; i < f->parameters; i++)
		f->places[i] = PyLong_AsLongLong(items_of(places)[i]);
	f->description = owned(description);
	f->number = ++last_number;
	f->edges_to = PyMem_RawCalloc(f->lines + 1, sizeof(*f->edges_to));
	return f->edges_to;
}

// Builds a function from the parts that the classifier returned. Returns NULL if memory has run
// out.
static struct function *new_function(object **classification)
{
	struct function *f = PyMem_RawCalloc(1, sizeof(*f));

	if (!f)
		return NULL;
	f->before = classification[BEFORE] == NONE ? NULL : owned(classification[BEFORE]);
	f->after = classification[AFTER] == NONE ? NULL : owned(classification[AFTER]);
	f->locals = classification[LOCALS] == NONE ? NULL : owned(classification[LOCALS]);
	f->of_effect = classification[OF_EFFECT] == &_Py_TrueStruct;
	if (classification[DESCRIPTION] != NONE &&
	    !take_description(f, classification[DESCRIPTION], classification[PLACES])) {
		forget_function(f);
		return NULL;
	}
	return f;
}

struct function *classify_function(thread *t, frame *f, bool called_from_scope)
{
	object *code = code_of(f);
	object *args[] = {code, AT(object *, f, layout.frame_globals),
			  called_from_scope ? &_Py_TrueStruct : &_Py_FalseStruct};
	object *classification = call_untraced(t, classifier, args, 3, NULL);

	// Another thread may have classified the code while the classifier ran.
	struct function *function = known_function(code);
	if (classification && !function) {
		function =
			classification == NONE ? &ignored : new_function(items_of(classification));
		if ((PyUnstable_Code_SetExtra ?: _PyCode_SetExtra)(code, function_index, function) <
		    0) {
			PyErr_Clear();
			forget_function(function);
			function = NULL;
		}
	}
	Py_DecRef(classification);
	return function;
}
