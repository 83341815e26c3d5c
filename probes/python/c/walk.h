// The walk over a value. reader.c includes this file twice: with WRITING false it only returns a
// fingerprint, and with WRITING true it encodes the same value. One text for both keeps them in
// step.

#define PUT(call)                                                                                  \
	do {                                                                                       \
		if (WRITING)                                                                       \
			w->at = (call);                                                            \
	} while (0)

#define MARK_PARTIAL_IF(condition)                                                                 \
	do {                                                                                       \
		if (WRITING && (condition))                                                        \
			w->partial = true;                                                         \
	} while (0)

static u64 WALK(any)(struct walk *w, object *o, const struct type_info *info, u32 depth);

// Writes a fixed text as a value of some kind, and returns the fingerprint that it is given.
INLINE u64 WALK(word)(struct walk *w, u8 kind, const char *word, size_t size, u64 fingerprint)
{
	MARK_PARTIAL_IF(kind == KIND_OPAQUE || kind == KIND_ELIDED);
	PUT(put_text(w->at, kind, word, size, 0));
	return fingerprint;
}

INLINE u64 WALK(str)(struct walk *w, object *o, u32 depth)
{
	i64 size = ((struct str *)o)->length;
	i64 kept = least(size, depth ? w->limits->inner_text : w->limits->text);

	w->left -= kept;
	MARK_PARTIAL_IF(kept < size);
	if (WRITING) {
		*w->at++ = TAG_TEXT;
		*w->at++ = KIND_STRING;
		w->at = put_int(put_str(w->at, o, kept), size - kept);
	}
	return fingerprint_str(o, kept);
}

// Charges for one item, and walks it if it is None, a bool or a plain str. Returns false for any
// other value.
INLINE bool WALK(leaf)(struct walk *w, object *o, u32 depth, u64 *fingerprint)
{
	w->left -= PYTHON_ITEM_BYTES;
	if (o == NONE)
		*fingerprint = WALK(word)(w, KIND_NULL, "None", 4, 0x6a09e667f3bcc908);
	else if (o->type == &PyUnicode_Type)
		*fingerprint = WALK(str)(w, o, depth);
	else if (o == &_Py_FalseStruct)
		*fingerprint = WALK(word)(w, KIND_BOOL, "False", 5, 0xbb67ae8584caa73b);
	else if (o == &_Py_TrueStruct)
		*fingerprint = WALK(word)(w, KIND_BOOL, "True", 4, 0x3c6ef372fe94f82b);
	else
		return false;
	return true;
}

// Walks a value that WALK(leaf) has declined. An object within another's fields gets only its type.
INLINE u64 WALK(other)(struct walk *w, object *o, u32 depth)
{
	if (!WRITING && (o->type == &PyDict_Type || o->type == &PyList_Type) && !size_of(o)) {
		w->changeable = true;
		return (u64)o->type * 0x9e3779b97f4a7c15;
	}

	const struct type_info *info = type_info_of(o->type);
	if (info->form == FORM_OBJECT && depth >= IN_OBJECT)
		return WALK(word)(w, KIND_OPAQUE, info->name, info->name_size,
				  info->fingerprint + 1);
	return WALK(any)(w, o, info, depth);
}

INLINE u64 WALK(value)(struct walk *w, object *o, u32 depth)
{
	u64 fingerprint;

	return WALK(leaf)(w, o, depth, &fingerprint) ? fingerprint : WALK(other)(w, o, depth);
}

// Walks the name of a field.
INLINE u64 WALK(name)(struct walk *w, object *name)
{
	if (WRITING) {
		*w->at++ = TAG_NAME;
		w->at = put_str(w->at, name, LONGEST_NAME / 4 * 3);
	}
	return fingerprint_str(name, LONGEST_NAME) * 3;
}

// Begins a container or a record, with its type's name.
INLINE u64 WALK(open)(struct walk *w, u8 kind, const struct type_info *info)
{
	PUT(put_open(w->at, kind, info->name, info->name_size));
	return info->fingerprint;
}

// Ends a container or a record, with the count of items that were left out.
INLINE u64 WALK(close)(struct walk *w, u64 fingerprint, i64 more)
{
	MARK_PARTIAL_IF(more);
	PUT(put_close(w->at, more));
	return mix(fingerprint, more);
}

// Stands for a value by its type's name alone.
INLINE u64 WALK(opaque)(struct walk *w, const struct type_info *info)
{
	return WALK(word)(w, KIND_OPAQUE, info->name, info->name_size, info->fingerprint + 1);
}

// How many of a container's items are read.
INLINE i64 WALK(items_to_read)(struct walk *w, i64 size, u32 depth)
{
	return depth % IN_OBJECT >= CONTAINER_DEPTH ? 0 : least(size, w->limits->items);
}

// Walks the first of an array of items, as a list, a tuple or a named tuple.
static u64 WALK(sequence)(struct walk *w, object **items, i64 size, u8 kind,
			  const struct type_info *info, u32 depth)
{
	object *names = info->fields && size_of(info->fields) == size ? info->fields : NULL;
	u64 fingerprint = WALK(open)(w, names ? KIND_RECORD : kind, info);
	i64 i = 0;

	// A list that is being built has holes.
	for (i64 most = WALK(items_to_read)(w, size, depth); i < most && w->left > 0 && items[i];
	     i++) {
		if (names && is(items_of(names)[i], TYPE_STR))
			fingerprint += WALK(name)(w, items_of(names)[i]);
		fingerprint = mix(fingerprint, WALK(value)(w, items[i], depth + 1));
	}
	return WALK(close)(w, fingerprint, size - i);
}

// Walks the first items of a set or a deque.
static NOINLINE u64 WALK(collection)(struct walk *w, object *o, const struct type_info *info,
				     u32 depth)
{
	object *items[PYTHON_EFFECT_ITEMS + 1];
	i64 size = info->form == FORM_SET ? ((struct set *)o)->used : size_of(o);

	items[first_items(o, info->form, items, least(size, w->limits->items))] = NULL;
	return WALK(sequence)(w, items, size, KIND_LIST, info, depth);
}

// Walks the first keys and values of a dict.
static NOINLINE u64 WALK(entries)(struct walk *w, object *o, const struct type_info *info,
				  u32 depth)
{
	u64 fingerprint = WALK(open)(w, KIND_MAP, info);
	i64 size = ((struct dict *)o)->used, i = 0, most = WALK(items_to_read)(w, size, depth);
	struct entries entries = most ? entries_of_dict(o) : (struct entries){0};
	object *key, *value;

	for (; i < most && w->left > 0 && next_entry(&entries, &key, &value); i++) {
		if (WRITING)
			*w->at++ = TAG_KEY;
		u64 name = WALK(value)(w, key, (depth + 1) | IN_OBJECT) * 3;
		fingerprint = mix(fingerprint, name + WALK(value)(w, value, depth + 1));
	}
	return WALK(close)(w, fingerprint, size - i);
}

// Walks a dict. Until 3.14 each state of a dict has a version tag of its own. The fingerprint of a
// dict that holds nothing changeable is cached by that tag.
INLINE u64 WALK(dict)(struct walk *w, object *o, const struct type_info *info, u32 depth)
{
	const struct dict *dict = (struct dict *)o;

	if (WRITING || layout.minor >= 14 || dict->values || o->type != &PyDict_Type)
		return WALK(entries)(w, o, info, depth);

	struct cached_dict *known = &dict_cache[dict->version * 0x9e3779b97f4a7c15 >> 54];
	u32 place = depth * 64 + w->limits->items + (w->limits->inner_text << 16);
	i32 before = w->left;
	if (known->version == dict->version && known->place == place && known->cost < before) {
		w->left -= known->cost;
		return known->fingerprint;
	}
	w->changeable = false;
	u64 fingerprint = WALK(entries)(w, o, info, depth);
	if (!w->changeable && w->left > 0)
		*known = (struct cached_dict){dict->version, fingerprint, place, before - w->left};
	return fingerprint;
}

// Walks an OrderedDict. An OrderedDict keeps its order in a list of its own. A value is looked for
// among the first entries only.
static NOINLINE u64 WALK(ordered)(struct walk *w, object *o, const struct type_info *info,
				  u32 depth)
{
	u64 fingerprint = WALK(open)(w, KIND_MAP, info);
	i64 size = ((struct dict *)o)->used, i = 0, most = WALK(items_to_read)(w, size, depth);

	for (struct node *node = ((struct ordered *)o)->first; node && i < most && w->left > 0;
	     node = node->next, i++) {
		struct entries entries = entries_of_dict(o);
		object *key = NULL, *value = NONE;

		for (int tries = 0; key != node->key && tries < OBJECT_FIELDS &&
				    next_entry(&entries, &key, &value);)
			tries++;
		if (WRITING)
			*w->at++ = TAG_KEY;
		u64 name = WALK(value)(w, node->key, (depth + 1) | IN_OBJECT) * 3;
		fingerprint = mix(fingerprint,
				  name + (key == node->key ? WALK(value)(w, value, depth + 1)
							   : WALK(word)(w, KIND_ELIDED, "", 0, 1)));
	}
	return WALK(close)(w, fingerprint, size - i);
}

// Walks the value of an object's field. A field's containers get only a part of what is left, so
// that the fields after it are seen too.
INLINE u64 WALK(field)(struct walk *w, object *value, u32 depth)
{
	u64 fingerprint;

	if (WALK(leaf)(w, value, IN_OBJECT, &fingerprint))
		return fingerprint;

	i32 held_back = w->left - (w->left >> 2);
	w->left -= held_back;
	fingerprint = WALK(other)(w, value, (depth + 1) | IN_OBJECT);
	w->left += held_back;
	return fingerprint;
}

// Walks an object's own fields, but not those of the objects in them.
static u64 WALK(object)(struct walk *w, object *o, const struct type_info *info, u32 depth)
{
	if (depth >= CONTAINER_DEPTH || w->left <= 0)
		return WALK(opaque)(w, info);

	struct entries entries = entries_of_instance(o);
	if (!info->slotted && !entries.count && !entries.dict && o->type->flags & TYPE_IMMUTABLE)
		return WALK(opaque)(w, info);

	struct type *slotted = info->slotted ? o->type : NULL;
	u64 fingerprint = WALK(open)(w, KIND_RECORD, info);
	i64 fields = 0, more = 0;
	object *key, *value;
	for (; slotted; slotted = slotted->base) {
		for (const struct member *m = slotted->members; m && m->name; m++) {
			if (!(value = slot_of(o, m)))
				continue;
			if (fields++ >= OBJECT_FIELDS || w->left <= 0) {
				more++;
				continue;
			}
			size_t size = least(length(m->name), LONGEST_NAME);
			PUT(put_named(w->at, TAG_NAME, m->name, size));
			fingerprint = fingerprint_bytes(fingerprint, (const u8 *)m->name, size);
			fingerprint = mix(fingerprint, WALK(field)(w, value, depth));
		}
	}
	// Most instances keep their values apart from their keys, which are all texts.
	for (i64 i = 0; entries.values && i < entries.count; i++) {
		if (UNLIKELY(fields++ >= OBJECT_FIELDS || w->left <= 0)) {
			more += entries.count - i;
			break;
		}
		u8 index = entries.order[i * entries.order_step];
		u64 name = WALK(name)(w, entries.keys[index * 2]);
		fingerprint = mix(fingerprint,
				  name + WALK(field)(w, entries.values[index] ?: NONE, depth));
	}
	while (!entries.values && more < LONGEST_SEARCH && next_entry(&entries, &key, &value)) {
		if (UNLIKELY(fields++ >= OBJECT_FIELDS || w->left <= 0 || !is(key, TYPE_STR))) {
			more++;
			continue;
		}
		u64 name = WALK(name)(w, key);
		fingerprint = mix(fingerprint, name + WALK(field)(w, value, depth));
	}
	return WALK(close)(w, fingerprint, more);
}

// Walks texts and values in turn, for the collector to join into one text. A value may be NULL.
static u64 WALK(join)(struct walk *w, int count, const char *const *words, object **values,
		      u32 depth)
{
	u64 fingerprint = count;

	if (WRITING)
		*w->at++ = TAG_JOIN;
	for (int i = 0; i < count; i++) {
		PUT(put_text(w->at, KIND_STRING, words[i], length(words[i]), 0));
		if (values[i])
			fingerprint = mix(fingerprint, WALK(value)(w, values[i], depth + 1));
	}
	return WALK(close)(w, fingerprint, 0);
}

// Walks an exception's message, as str() would give it for the built-in kinds. A class's own
// __str__ is the program's code, and is not called.
static NOINLINE u64 WALK(message)(struct walk *w, object *o, u32 depth)
{
	object *args = AT(object *, o, layout.exception_args);
	i64 count = is(args, TYPE_TUPLE) ? size_of(args) : 0;
	object *key, *value, *first = count ? items_of(args)[0] : NULL;
	struct entries entries = entries_of_instance(o);

	if (depth % IN_OBJECT >= CONTAINER_DEPTH)
		return WALK(word)(w, KIND_ELIDED, "", 0, 1);
	if (count == 1 && is(first, TYPE_STR) && PyType_IsSubtype(o->type, PyExc_KeyError))
		return WALK(join)(w, 2, (const char *[]){"'", "'"}, (object *[]){first, NULL},
				  depth);
	if (count == 2 && is(first, TYPE_INT) && PyType_IsSubtype(o->type, PyExc_OSError)) {
		object *file = field_of(o, "filename");

		return WALK(join)(w, file ? 4 : 2, (const char *[]){"[Errno ", "] ", ": '", "'"},
				  (object *[]){first, items_of(args)[1], file, NULL}, depth);
	}
	if (count)
		return WALK(value)(w, count == 1 ? first : args,
				   is(first, TYPE_STR) && count == 1 ? depth : depth + 1);
	if (next_entry(&entries, &key, &value) && depth < IN_OBJECT)
		return WALK(object)(w, o, type_info_of(o->type), depth + 1);
	return WALK(word)(w, KIND_STRING, "", 0, 2);
}

// Begins an exception with its type and its message. The caller closes it.
INLINE u64 WALK(thrown)(struct walk *w, object *o, u32 depth)
{
	const struct type_info *info = type_info_of(o->type);
	u64 fingerprint = info->fingerprint;

	PUT(put_named(w->at, TAG_THROWN, info->name, info->name_size));
	return mix(fingerprint, WALK(message)(w, o, depth));
}

// Walks the first bytes of bytes or of a bytearray.
static u64 WALK(data)(struct walk *w, const u8 *data, i64 size, u32 depth)
{
	i64 kept = least(size, depth ? w->limits->inner_text : w->limits->text);

	w->left -= kept;
	MARK_PARTIAL_IF(kept < size);
	PUT(put_text(w->at, KIND_BYTES, data, kept, size - kept));
	return fingerprint_bytes(size, data, kept);
}

// Walks a value that put_scalar encodes, such as a date or a decimal.
static NOINLINE u64 WALK(scalar)(struct walk *w, object *o, const struct type_info *info)
{
	u8 text[LONGEST_SCALAR], *end = put_scalar(text, o, info);

	if (!end)
		return WALK(opaque)(w, type_info_of(o->type));
	MARK_PARTIAL_IF(!is_scalar_whole(o, type_info_of(o->type)));
	PUT(copy(w->at, text, end - text));
	return fingerprint_bytes(0, text, end - text);
}

// Walks a pathlib path as the list of its parts, since its text is cached only on demand.
static u64 WALK(path)(struct walk *w, object *o, const struct type_info *info, u32 depth)
{
	object *parts = field_of(o, layout.minor < 12 ? "_parts" : "_raw_paths");

	if (!is(parts, TYPE_LIST))
		return WALK(opaque)(w, info);
	return WALK(sequence)(w, ((struct list *)parts)->items, size_of(parts), KIND_LIST, info,
			      depth);
}

// Walks a value of any type, by the type's form.
static u64 WALK(any)(struct walk *w, object *o, const struct type_info *info, u32 depth)
{
	i64 number, digits;
	u64 fingerprint;

	w->changeable |= !(UNCHANGEABLE >> info->form & 1);
	// A library may make anything of an object, and a set has no order that two runs share.
	MARK_PARTIAL_IF(info->form == FORM_OBJECT || info->form == FORM_SET);
	switch (info->form) {
	case FORM_OBJECT:
		return WALK(object)(w, o, info, depth);
	case FORM_OPAQUE:
		return WALK(opaque)(w, info);
	case FORM_INT:
		if (!small_integer(o, &number, &digits))
			return WALK(scalar)(w, o, info);
		PUT(put_integer(w->at, number));
		return mix(FORM_INT * 0x9e3779b97f4a7c15, number);
	case FORM_FLOAT:
		PUT(put_float(w->at, AT(u64, o, sizeof(object))));
		return mix(FORM_FLOAT * 0x9e3779b97f4a7c15, AT(u64, o, sizeof(object)));
	case FORM_STR:
		// A subclass has its own idea of a hash, but this field is always str's.
		return WALK(str)(w, o, depth);
	case FORM_BYTES:
		return WALK(data)(w, ((struct bytes *)o)->data, size_of(o), depth);
	case FORM_BYTEARRAY:
		return WALK(data)(w, ((struct bytearray *)o)->start, size_of(o), depth);
	case FORM_LIST:
		return WALK(sequence)(w, ((struct list *)o)->items, size_of(o), KIND_LIST, info,
				      depth);
	case FORM_TUPLE:
		return WALK(sequence)(w, items_of(o), size_of(o), KIND_TUPLE, info, depth);
	case FORM_SET:
	case FORM_DEQUE:
		return WALK(collection)(w, o, info, depth);
	case FORM_DICT:
		fingerprint = WALK(dict)(w, o, info, depth);
		w->changeable = true;
		return fingerprint;
	case FORM_ORDERED:
		return WALK(ordered)(w, o, info, depth);
	case FORM_EXCEPTION:
		return WALK(close)(w, WALK(thrown)(w, o, depth), 0);
	case FORM_PATH:
		return WALK(path)(w, o, info, depth);
	case FORM_FUNCTION:
		if (!WRITING)
			return mix(FORM_FUNCTION,
				   fingerprint_str(AT(object *, o, layout.function_name), 100));
		__attribute__((fallthrough));
	case FORM_TYPE:
		if (!WRITING)
			return type_info_of((struct type *)o)->fingerprint + 2;
		__attribute__((fallthrough));
	default:
		return WALK(scalar)(w, o, info);
	}
}

// Walks an exception with the innermost frames of its traceback, and then the exception that led to
// it. `causes` counts how far down that chain it is.
static u64 WALK(error)(struct walk *w, object *o, object *traceback, int causes)
{
	struct traceback *levels[STACK_FRAMES];
	int count = innermost_levels(traceback, levels);

	w->left = w->limits->bytes;
	u64 fingerprint = WALK(thrown)(w, o, 0);
	for (int i = count - 1; i >= 0 && i >= count - STACK_FRAMES / (causes ? 4 : 1); i--) {
		PUT(put_level(w->at, levels[i % STACK_FRAMES]));
		fingerprint = mix(fingerprint, fingerprint_level(levels[i % STACK_FRAMES]));
	}

	object *cause = cause_of(o);
	if (cause && causes < PYTHON_ERROR_CAUSES)
		fingerprint =
			mix(fingerprint,
			    WALK(error)(w, cause, AT(object *, cause, layout.exception_traceback),
					causes + 1));
	return WALK(close)(w, fingerprint, 0);
}

#undef MARK_PARTIAL_IF
#undef PUT
#undef WALK
#undef WRITING
