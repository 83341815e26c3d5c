#include "payload.h"

#include "methods.h"
#include "records.h"
#include "scalars.h"
#include "spans.h"
#include "values.h"

#define LONGEST_PIECE_NAME 1024

// One scalar value in the form that a payload record holds.
struct scalar {
	u8 kind;
	const u8 *data;
	i64 size;
	// Holds the data if the value itself does not. It may be NULL.
	object *temporary;
	u8 room[LONGEST_SCALAR_TEXT];
};

// Sets a scalar to a constant text, and returns true.
static bool set_c_string(struct scalar *s, u8 kind, const char *words)
{
	s->kind = kind, s->data = (const u8 *)words, s->size = length(words);
	return true;
}

// Sets a scalar to a new str or bytes, whose reference it takes over. Returns false if the object
// is NULL because it could not be made.
static bool set_temporary(struct scalar *s, u8 kind, object *made)
{
	if (!made) {
		PyErr_Clear();
		return false;
	}
	s->kind = kind, s->temporary = made, s->size = size_of(made);
	s->data = is(made, TYPE_STR) ? characters_of((struct str *)made)
				     : ((struct bytes *)made)->data;
	return true;
}

// Sets a scalar to a str in UTF-8. Returns false if the str cannot be encoded.
static bool set_str(struct scalar *s, object *o)
{
	const struct str *str = (struct str *)o;

	if (!str->ascii || !str->width)
		return set_temporary(s, KIND_STRING,
				     PyUnicode_AsEncodedString(o, "utf-8", "surrogatepass"));
	s->kind = KIND_STRING, s->data = characters_of(str), s->size = str->length;
	return true;
}

// Fills in a scalar with the kind and the whole text of an object. Returns false for a value that
// holds others, or that cannot be read.
static bool read_scalar(struct scalar *s, object *o)
{
	const struct type_info *info = type_info_of(o->type);
	i64 number, digits;

	s->temporary = NULL;
	switch (info->form) {
	case FORM_NONE:
		return set_c_string(s, KIND_NULL, "NULL");
	case FORM_BOOL:
		return set_c_string(s, KIND_BOOL, o == &_Py_TrueStruct ? "True" : "False");
	case FORM_STR:
		return set_str(s, o);
	case FORM_BYTES:
		s->kind = KIND_BYTES, s->data = ((struct bytes *)o)->data, s->size = size_of(o);
		return true;
	case FORM_BYTEARRAY:
		s->kind = KIND_BYTES, s->data = ((struct bytearray *)o)->start;
		s->size = size_of(o);
		return true;
	case FORM_INT:
		if (!small_integer(o, &number, &digits))
			return set_temporary(s, KIND_NUMBER, PyNumber_ToBase(o, 10));
		break;
	default:
		break;
	}

	const u8 *end = put_scalar_text(s->room, o, info, &s->kind);
	s->data = s->room, s->size = end ? end - s->room : 0;
	return end;
}

// Sends one payload record with `size` bytes of a value. The name and the value may be NULL.
static void send_piece(struct span span, i64 part, i64 end, const struct scalar *name,
		       const struct scalar *value, i64 from, i64 size)
{
	i64 name_size = name ? least(name->size, LONGEST_PIECE_NAME) : 0;
	u8 *at = begin_record(RECORD_PAYLOAD, 6 * LONGEST_VARINT + name_size + size);

	at = put_uint(put_uint(put_uint(at, slot_for(span)), part), end);
	at = put_string(put_uint(at, value ? value->kind : 0), name ? name->data : NULL, name_size);
	end_record(put_string(at, value ? value->data + from : NULL, size));
}

// Sends a whole value, in pieces of at most MAX_PIECE bytes.
static void send_scalar(struct span span, i64 part, i64 end, const struct scalar *name,
			const struct scalar *value)
{
	i64 from = 0;

	for (; value->size - from > MAX_PIECE; from += MAX_PIECE, name = NULL)
		send_piece(span, part, PIECE_CONTINUES, name, value, from, MAX_PIECE);
	send_piece(span, part, end, name, value, from, value->size - from);
}

// Returns the array of a list's or a tuple's items.
static object **elements_of(object *o)
{
	return is(o, TYPE_LIST) ? ((struct list *)o)->items : items_of(o);
}

// Reads one item of a payload into a name and a value, and returns false if either is no scalar. A
// named value is a list or a tuple, with its name first and its value last.
static bool read_item(object *item, bool named, struct scalar *name, struct scalar *value)
{
	name->temporary = NULL, name->size = 0, name->data = NULL;
	if (!named)
		return item && read_scalar(value, item);
	if (!is(item, TYPE_LIST | TYPE_TUPLE) || size_of(item) < 2 ||
	    !read_scalar(name, elements_of(item)[0]))
		return false;
	if (read_scalar(value, elements_of(item)[size_of(item) - 1]))
		return true;
	Py_DecRef(name->temporary);
	return false;
}

static void release_temporaries(struct scalar *name, struct scalar *value)
{
	Py_DecRef(name->temporary);
	Py_DecRef(value->temporary);
}

FUNCTION(pieces)
{
	struct span span = span_in(args[0]);
	i64 part = PyLong_AsLongLong(args[1]), end = PyLong_AsLongLong(args[4]);
	i64 room = PyLong_AsLongLong(args[5]);
	object *values = args[2];
	bool named = args[3] == &_Py_TrueStruct;
	struct scalar name, value;

	if (!is(values, TYPE_LIST | TYPE_TUPLE))
		return owned(NONE);
	// Nothing may be sent of a row that has a value which cannot be.
	for (i64 i = 0; i < size_of(values); i++) {
		if (!read_item(elements_of(values)[i], named, &name, &value))
			return owned(NONE);
		room -= name.size + value.size + 1;
		release_temporaries(&name, &value);
	}
	if (!begin_event(PyThreadState_Get()) || !slot_for(span))
		return PyLong_FromLongLong(-1);
	if (room < 0 || !size_of(values))
		send_piece(span, part, room < 0 ? PIECE_UNREADABLE : end, NULL, NULL, 0, 0);
	for (i64 i = 0; room >= 0 && i < size_of(values); i++) {
		if (!read_item(elements_of(values)[i], named, &name, &value))
			return PyLong_FromLongLong(-1);
		send_scalar(span, part, i + 1 < size_of(values) ? PIECE_ENDS_VALUE : end, &name,
			    &value);
		release_temporaries(&name, &value);
	}
	return PyLong_FromLongLong(room);
}

FUNCTION(scalar_text)
{
	struct scalar value;

	if (!read_scalar(&value, args[0]))
		return owned(NONE);

	object *text =
		PyUnicode_Decode((const char *)value.data, value.size, "utf-8", "backslashreplace");
	Py_DecRef(value.temporary);
	return text;
}

FUNCTION(shows_whole)
{
	return truth(is_read_whole(args[0], READ_FOR_EFFECT));
}

FUNCTION(show_body)
{
	struct span span = span_in(args[0]);
	bool is_response = PyLong_AsLongLong(args[1]) == PART_RESPONSE_BODY;

	if (is(args[2], TYPE_BYTES) && begin_event(PyThreadState_Get()) && slot_for(span)) {
		u16 number = send_start_of(args[2], PyLong_AsLongLong(args[3]));
		u8 *at = put_uint(begin_record(RECORD_BODY, LONGEST_VARINT + 4), slot_for(span));

		at = put_number(at, is_response ? 0 : number);
		end_record(put_number(at, is_response ? number : 0));
	}
	return owned(NONE);
}

struct method payload_methods[] = {
	METHOD(pieces), METHOD(scalar_text), METHOD(shows_whole), METHOD(show_body), {0},
};
