#include "inspect.h"

#include "functions.h"
#include "methods.h"
#include "types.h"

FUNCTION(address)
{
	return PyLong_FromLongLong((i64)args[0]);
}

FUNCTION(peek)
{
	object *o = args[0];

	for (i64 i = 1; o && i < count; i++) {
		// A class's constant stands in, but nothing that would be called.
		object *shared = _PyType_Lookup(o->type, args[i]);

		o = field_of(o, text_of(args[i]))
			    ?: is(shared, TYPE_INT | TYPE_STR) ? shared
							       : NULL;
	}
	return owned(o ?: NONE);
}

FUNCTION(of)
{
	for (i64 i = 1; i < count; i++) {
		if (PyType_IsSubtype(args[0]->type, (struct type *)args[i]))
			return truth(true);
	}
	return truth(false);
}

FUNCTION(text)
{
	object *o = args[0];
	bool array = PyType_IsSubtype(o->type, &PyByteArray_Type);
	const u8 *data = array ? ((struct bytearray *)o)->start : ((struct bytes *)o)->data;

	if (is(o, TYPE_STR))
		return PyUnicode_FromObject(o);
	return PyUnicode_Decode((const char *)data, array || is(o, TYPE_BYTES) ? size_of(o) : 0,
				count > 1 ? text_of(args[1]) : "utf-8", "replace");
}

FUNCTION(items)
{
	object *o = args[0];
	i64 most = count > 1 ? PyLong_AsLongLong(args[1]) : INT64_MAX;

	if (is(o, TYPE_LIST))
		return PyList_GetSlice(o, 0, most);

	i64 size = is(o, TYPE_TUPLE) ? least(size_of(o), most) : 0;
	object *list = PyList_New(size);
	for (i64 i = 0; list && i < size; i++)
		((struct list *)list)->items[i] = owned(items_of(o)[i]);
	return list;
}

FUNCTION(entry)
{
	return owned(is(args[0], TYPE_DICT) ? PyDict_GetItem(args[0], args[1]) ?: NONE : NONE);
}

FUNCTION(fields)
{
	object *o = args[0], *key, *value, *fields = PyDict_New();
	i64 seen = sizeof(object) +
		   sizeof(void *) * ((o->type->dict_offset > 0) + (o->type->weak_offset > 0));
	bool whole = type_info_of(o->type)->form == FORM_OBJECT;

	for (struct type *type = o->type; fields && type; type = type->base) {
		for (const struct member *m = type->members; m && m->name; m++) {
			seen += holds_object(m) ? sizeof(void *) : 0;
			if (!(value = slot_of(o, m)))
				continue;
			key = PyUnicode_FromString(m->name);
			whole &= key && PyDict_SetItem(fields, key, value) == 0;
			Py_DecRef(key);
		}
	}
	struct entries entries = entries_of_instance(o);
	while (fields && next_entry(&entries, &key, &value))
		whole &= key->type == &PyUnicode_Type && PyDict_SetItem(fields, key, value) == 0;
	// A type that is written in C has more in its memory than these fields.
	if (!fields || (whole && seen >= o->type->basic_size && entries.count < LONGEST_SEARCH))
		return fields;
	PyErr_Clear();
	Py_DecRef(fields);
	return owned(NONE);
}

FUNCTION(callers)
{
	object *all = PyList_New(0);

	for (frame *f = running_frame(PyThreadState_Get()); all && f; f = caller_of(f)) {
		object *code = code_of(f), *globals = AT(object *, f, layout.frame_globals);

		// The interpreter puts a frame with no function where C calls Python.
		if (code && code->type == &PyCode_Type && known_function(code) &&
		    is(globals, TYPE_DICT)) {
			PyList_Append(all, entry_of(entries_of_dict(globals), "__name__") ?: NONE);
			PyList_Append(all, AT(object *, code, layout.code_file));
		}
	}
	return all;
}

struct method inspect_methods[] = {
	METHOD(address), METHOD(peek),	 METHOD(of),	  METHOD(text), METHOD(items),
	METHOD(entry),	 METHOD(fields), METHOD(callers), {0},
};
