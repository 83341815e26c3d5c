#include "types.h"

#include "fingerprint.h"
#include "text.h"

struct type_info type_cache[TYPE_CACHE_SETS][2];
static object *fields_name;

void types_start(void)
{
	fields_name = PyUnicode_InternFromString("_fields");
}

// Types of the standard library that the interpreter does not export. A class that is written in
// Python has no dot in this name, so none can pass for one whose memory is read.
static const struct {
	char name[24];
	u8 form;
} named[] = {
	{"decimal.Decimal", FORM_DECIMAL},
	{"datetime.datetime", FORM_DATETIME},
	{"datetime.date", FORM_DATE},
	{"datetime.time", FORM_TIME},
	{"datetime.timedelta", FORM_TIMEDELTA},
	{"datetime.timezone", FORM_TIMEZONE},
	{"zoneinfo.ZoneInfo", FORM_ZONEINFO},
	{"collections.deque", FORM_DEQUE},
	{"UUID", FORM_UUID},
	{"PurePath", FORM_PATH},
};

// Returns the form of a type that has a base in the table above, or else FORM_OBJECT.
static u8 form_by_name(struct type *type)
{
	for (; type; type = type->base) {
		for (size_t i = 0; i < sizeof(named) / sizeof(named[0]); i++) {
			bool in_python = named[i].form >= FORM_UUID;

			if (same(type->name, named[i].name) &&
			    (in_python || type->flags & TYPE_IMMUTABLE))
				return named[i].form;
		}
	}
	return FORM_OBJECT;
}

// Returns whether a type is an enum. An enum that is also an int has that as its base, so only its
// metaclass tells.
static bool is_enum(struct type *type)
{
	for (struct type *meta = type->head.type; meta; meta = meta->base) {
		if (same(meta->name, "EnumType") || same(meta->name, "EnumMeta"))
			return true;
	}
	return false;
}

static u8 form_of(struct type *type)
{
	const struct {
		struct type *base;
		u8 form;
	} exported[] = {
		{NONE->type, FORM_NONE},	   {&PyBool_Type, FORM_BOOL},
		{&PyLong_Type, FORM_INT},	   {&PyFloat_Type, FORM_FLOAT},
		{&PyUnicode_Type, FORM_STR},	   {&PyByteArray_Type, FORM_BYTEARRAY},
		{&PyList_Type, FORM_LIST},	   {&PyTuple_Type, FORM_TUPLE},
		{&PySet_Type, FORM_SET},	   {&PyFrozenSet_Type, FORM_SET},
		{&PyDict_Type, FORM_DICT},	   {&PyType_Type, FORM_TYPE},
		{&PyFunction_Type, FORM_FUNCTION}, {&PyMethod_Type, FORM_METHOD},
		{&PyCFunction_Type, FORM_BUILTIN}, {&PyModule_Type, FORM_OPAQUE},
		{&PyGen_Type, FORM_OPAQUE},	   {&PyCoro_Type, FORM_OPAQUE},
	};

	if (PyType_IsSubtype(type, &PyODict_Type))
		return FORM_ORDERED;
	if (is_enum(type))
		return FORM_ENUM;
	if (type->flags & (TYPE_BYTES | TYPE_EXCEPTION))
		return type->flags & TYPE_BYTES ? FORM_BYTES : FORM_EXCEPTION;
	for (struct type *base = type; base; base = base->base) {
		for (size_t i = 0; i < sizeof(exported) / sizeof(exported[0]); i++) {
			if (base == exported[i].base)
				return exported[i].form;
		}
	}
	return form_by_name(type);
}

static void fill_type_info(struct type_info *info, struct type *type)
{
	*info = (struct type_info){.type = type, .form = form_of(type), .name = type->name};
	for (const char *next = type->name; *next; next++) {
		if (*next == '.')
			info->name = next + 1;
	}
	if (type != &PyList_Type && type != &PyTuple_Type && type != &PyDict_Type)
		info->name_size = least(length(info->name), LONGEST_NAME);
	info->fingerprint = fingerprint_bytes(info->form, (const u8 *)info->name, info->name_size);
	for (struct type *base = type; base; base = base->base) {
		for (const struct member *m = base->members; m && m->name; m++)
			info->slotted |= holds_object(m);
	}
	// The look-up also gives the type a version. It would lose an exception that is pending.
	if (type->flags & TYPE_HEAP && !PyErr_Occurred()) {
		object *fields = _PyType_Lookup(type, fields_name);

		info->fields = info->form == FORM_TUPLE && is(fields, TYPE_TUPLE) ? fields : NULL;
	}
	info->version = type->version;
}

NOINLINE const struct type_info *find_type_info(struct type_info *pair, struct type *type)
{
	if (describes(&pair[1], type))
		return &pair[1];
	if (pair[0].type != type)
		pair[1] = pair[0];
	fill_type_info(pair, type);
	return pair;
}

static bool equals_ascii(const object *o, const char *name)
{
	const struct str *s = (struct str *)o;

	return is(o, TYPE_STR) && s->ascii && s->width &&
	       same((const char *)characters_of(s), name);
}

object *entry_of(struct entries entries, const char *name)
{
	object *key, *value;

	while (next_entry(&entries, &key, &value)) {
		if (equals_ascii(key, name))
			return value;
	}
	return NULL;
}

object *field_of(object *instance, const char *name)
{
	struct entries entries = entries_of_instance(instance);

	for (struct type *type = instance->type; type; type = type->base) {
		for (const struct member *member = type->members; member && member->name;
		     member++) {
			if (same(member->name, name))
				return slot_of(instance, member);
		}
	}
	return entry_of(entries, name);
}
