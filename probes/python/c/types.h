// What the probe knows of a type, and how it finds the fields of an instance. Nothing here
// allocates, or runs any code of the program.
#pragma once

#include "cpython.h"

// How the value reader treats the instances of a type.
enum form {
	FORM_OBJECT,
	FORM_OPAQUE,
	FORM_NONE,
	FORM_BOOL,
	FORM_INT,
	FORM_FLOAT,
	FORM_STR,
	FORM_BYTES,
	FORM_BYTEARRAY,
	FORM_LIST,
	FORM_TUPLE,
	FORM_SET,
	FORM_DEQUE,
	FORM_DICT,
	FORM_ORDERED,
	FORM_EXCEPTION,
	FORM_TYPE,
	FORM_FUNCTION,
	FORM_METHOD,
	FORM_BUILTIN,
	FORM_ENUM,
	FORM_DECIMAL,
	FORM_DATETIME,
	FORM_DATE,
	FORM_TIME,
	FORM_TIMEDELTA,
	FORM_TIMEZONE,
	FORM_ZONEINFO,
	FORM_UUID,
	FORM_PATH,
};

// What the type cache holds for one version of a type.
struct type_info {
	struct type *type;
	u32 version;
	u8 form;
	// Whether the type or a base has slots.
	bool slotted;
	// The name has no module. A plain list, tuple or dict has none.
	u16 name_size;
	const char *name;
	u64 fingerprint;
	// The names of a named tuple's items.
	object *fields;
};

#define TYPE_CACHE_SETS 2048
extern struct type_info type_cache[TYPE_CACHE_SETS][2];

void types_start(void);
// The slow path of type_info_of. It tries the second entry of a cache set, and otherwise fills the
// first.
const struct type_info *find_type_info(struct type_info *pair, struct type *);

// Returns whether a cache entry is current. No two types, and no two states of one type, have the
// same version tag. Zero means no tag.
INLINE bool describes(const struct type_info *info, const struct type *type)
{
	return info->type == type && info->version == type->version &&
	       (LIKELY(type->version) || !(type->flags & TYPE_HEAP));
}

// Returns the cache entry for a type, which is valid until the next call.
INLINE const struct type_info *type_info_of(struct type *type)
{
	struct type_info *pair = type_cache[(u64)type * 0x9e3779b97f4a7c15 >> 53];

	return LIKELY(describes(pair, type)) ? pair : find_type_info(pair, type);
}

// Goes through the entries of a dict, or those of an instance that has no dict object.
struct entries {
	// Each key is followed by its value, unless the values are apart.
	object **keys, **values;
	i64 stride, next, count;
	// With values that are apart, the index of each in the order in which they were set.
	const u8 *order;
	i64 order_step;
	// Set where only the interpreter knows the layout.
	object *dict;
};

// Bounds the search of a table that is mostly holes.
#define LONGEST_SEARCH 512

// Returns an iterator over a dict's table that holds both the keys and the values.
INLINE struct entries entries_in(struct dict_keys *keys)
{
	object **first = (object **)(keys->indices + (1LL << keys->log2_index_bytes));
	// Keys that may be other than texts each have their hash before them.
	bool hashed = keys->kind == 0;

	return (struct entries){.keys = first + hashed,
				.stride = 2 + hashed,
				.count = least(keys->entries, LONGEST_SEARCH)};
}

// Returns an iterator over a split table, whose keys are shared by the instances of a class. Before
// 3.13 the count and the order lie before the values, backwards. From then on four bytes come first
// (capacity, count, embedded and valid), and the order last.
INLINE struct entries entries_apart(struct dict_keys *keys, u8 *values)
{
	struct entries e = entries_in(keys);

	e.values = (object **)(values + layout.values_items);
	if (layout.minor < 13)
		e.count = values[-2], e.order = values - 3, e.order_step = -1;
	else
		e.count = values[1], e.order = (u8 *)(e.values + values[0]), e.order_step = 1;
	return e;
}

INLINE struct entries entries_of_dict(object *o)
{
	struct dict *dict = (struct dict *)o;

	if (layout.minor == 10 || dict->values)
		return (struct entries){.dict = o};
	return entries_in(dict->keys);
}

// Returns an iterator over an instance's attributes, other than its slots. Asking the interpreter
// for __dict__ would build one, and slow the program from then on.
INLINE struct entries entries_of_instance(object *o)
{
	struct type *type = o->type;
	object *dict = NULL;

	if (layout.minor >= 11 && type->flags & TYPE_MANAGED_DICT) {
		u8 *values = NULL;

		dict = AT(object *, o, -24);
		if (layout.minor == 11) {
			values = AT(u8 *, o, -32);
		} else if (layout.minor == 12) {
			values = (u64)dict & 1 ? (u8 *)dict + 1 : NULL;
		} else if (type->flags & TYPE_INLINE_VALUES) {
			values = (u8 *)o + (layout.minor == 13 ? 16 : type->basic_size);
			values = values[3] ? values : NULL;
		}
		if (values)
			return entries_apart(AT(struct dict_keys *, type, layout.type_keys),
					     values);
	} else if (type->dict_offset > 0) {
		dict = AT(object *, o, type->dict_offset);
	} else if (type->dict_offset < 0 && layout.minor < 12) {
		// A subclass of int or tuple has it after the digits or the items.
		i64 items = size_of(o) < 0 ? -size_of(o) : size_of(o);

		dict = AT(object *, o,
			  ((type->basic_size + items * type->item_size + 7) & ~7) +
				  type->dict_offset);
	}
	return is(dict, TYPE_DICT) ? entries_of_dict(dict) : (struct entries){0};
}

// Gives an iterator's next key and value, borrowed. Returns false at the end.
INLINE bool next_entry(struct entries *e, object **key, object **value)
{
	if (UNLIKELY(e->dict)) {
		// Copies keep the caller's variables in registers.
		i64 next = e->next;
		object *pair[2] = {NULL, NULL};
		bool found = PyDict_Next(e->dict, &next, &pair[0], &pair[1]);

		e->next = next, *key = pair[0], *value = pair[1];
		return found;
	}
	while (e->next < e->count) {
		i64 index = e->values ? e->order[e->next * e->order_step] : e->next;
		object **entry = e->keys + index * e->stride;

		*key = entry[0];
		*value = e->values ? e->values[index] : entry[1];
		e->next++;
		if (*value)
			return true;
	}
	return false;
}

// Returns whether a slot holds an object. The interpreter's own slots, named with __, do not count.
INLINE bool holds_object(const struct member *member)
{
	return (member->form == MEMBER_OBJECT || member->form == MEMBER_OBJECT_EX) &&
	       !(member->name[0] == '_' && member->name[1] == '_');
}

// Returns the object in a slot, or NULL.
INLINE object *slot_of(object *o, const struct member *member)
{

	return holds_object(member) ? AT(object *, o, member->offset) : NULL;
}

// Returns an instance's slot or attribute by its name, borrowed, or NULL.
object *field_of(object *instance, const char *name);
// Returns the value whose key is an ASCII name, borrowed, or NULL.
object *entry_of(struct entries, const char *name);
