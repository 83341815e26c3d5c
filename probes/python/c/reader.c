#include "reader.h"

#include "../../batch/c/stream.h"
#include "fingerprint.h"
#include "functions.h"
#include "scalars.h"
#include "text.h"
#include "types.h"

// Added to the depth of whatever lies within an object's fields.
#define IN_OBJECT 256
#define LONGEST_TRACEBACK 2048
#define LONGEST_PATH 200

// Package batch defines these limits, and says why.
struct limits {
	i32 bytes, text, inner_text, items;
};

static const struct limits limits_for[] = {
	[READ_FOR_CALL] = {PYTHON_CALL_BYTES, CALL_TEXT, CALL_INNER_TEXT, CALL_ITEMS},
	[READ_FOR_EFFECT] = {PYTHON_EFFECT_BYTES, PYTHON_EFFECT_TEXT, PYTHON_EFFECT_INNER_TEXT,
			     PYTHON_EFFECT_ITEMS},
};
static const struct limits error_limits = {PYTHON_ERROR_TEXT, PYTHON_ERROR_TEXT,
					   PYTHON_ERROR_INNER_TEXT, CALL_ITEMS};

// The state of one walk over a value.
struct walk {
	u8 *at;
	// How many of the limit's bytes remain.
	i32 left;
	const struct limits *limits;
	// Set once the walk has met something that can change in place.
	bool changeable;
	// Set once a walk that writes has left something out.
	bool partial;
};

// The forms that cannot change in place. A tuple's items are tested one by one.
#define UNCHANGEABLE                                                                               \
	(1ULL << FORM_OPAQUE | 1ULL << FORM_INT | 1ULL << FORM_FLOAT | 1ULL << FORM_STR |          \
	 1ULL << FORM_BYTES | 1ULL << FORM_TUPLE | 1ULL << FORM_TYPE | 1ULL << FORM_FUNCTION)

// Caches the fingerprint of a dict by its version tag. Place stands for the depth and the limits,
// and cost is the bytes that the dict took of the limit.
static struct cached_dict {
	u64 version, fingerprint;
	u32 place;
	i32 cost;
} dict_cache[1024];

// Finds the first items of a set or a deque, and returns their count.
static i64 first_items(object *o, u8 form, object **items, i64 most)
{
	i64 count = 0;

	if (form == FORM_SET) {
		const struct set *set = (struct set *)o;

		for (i64 i = 0; i <= set->mask && i < LONGEST_SEARCH && count < most; i++) {
			// A hash of -1 marks an item that was removed.
			if (set->table[i].key && set->table[i].hash != -1)
				items[count++] = set->table[i].key;
		}
		return count;
	}
	const struct block *block = ((struct deque *)o)->first;
	for (i64 i = ((struct deque *)o)->first_index; count < most; i++) {
		if (i == DEQUE_BLOCK)
			block = block->right, i = 0;
		items[count++] = block->items[i];
	}
	return count;
}

// Follows a traceback from the outermost level, and leaves the last levels in a ring buffer.
// Returns the count of all levels.
static int innermost_levels(object *traceback, struct traceback **levels)
{
	struct traceback *level = traceback && traceback->type == &PyTraceBack_Type
					  ? (struct traceback *)traceback
					  : NULL;
	int count = 0;

	for (; level && count < LONGEST_TRACEBACK; level = level->next)
		levels[count++ % STACK_FRAMES] = level;
	return count;
}

// Returns the exception that led to another, as a traceback would show it, or NULL.
static object *cause_of(object *exception)
{
	object *cause = AT(object *, exception, layout.exception_cause);

	if (!cause && !AT(char, exception, layout.exception_suppress))
		cause = AT(object *, exception, layout.exception_context);
	return is(cause, TYPE_EXCEPTION) ? cause : NULL;
}

// Returns a hash of the code and the instruction at one level of a traceback.
static u64 fingerprint_level(const struct traceback *level)
{
	object *code = code_of(frame_in(level->frame));

	return mix((u64)code + level->instruction,
		   fingerprint_str(AT(object *, code, layout.code_name), LONGEST_NAME) +
			   fingerprint_str(AT(object *, code, layout.code_file), LONGEST_PATH));
}

// Encodes one level of a traceback as a stack frame, and returns the end.
static u8 *put_level(u8 *at, const struct traceback *level)
{
	frame *f = frame_in(level->frame);
	object *code = code_of(f), *globals = AT(object *, f, layout.frame_globals);
	const struct function *function = known_function(code);
	int line = level->line > 0 ? level->line : PyCode_Addr2Line(code, level->instruction);

	if (function && function->number && function->epoch == stream.epoch)
		return put_frame(at, function->number, "", 0, "", 0, line);

	u8 name[8 * LONGEST_NAME + 1], file[4 * LONGEST_PATH], *end = name;
	object *module =
		is(globals, TYPE_DICT) ? entry_of(entries_of_dict(globals), "__name__") : NULL;
	if (is(module, TYPE_STR)) {
		end = put_utf8(end, module, LONGEST_NAME);
		*end++ = '.';
	}
	end = put_utf8(end, AT(object *, code, layout.code_name), LONGEST_NAME);
	return put_frame(at, 0, name, end - name, file,
			 put_utf8(file, AT(object *, code, layout.code_file), LONGEST_PATH) - file,
			 line);
}

#define WRITING false
#define WALK(name) fingerprint_of_##name
#include "walk.h"
#define WRITING true
#define WALK(name) write_##name
#include "walk.h"

u64 fingerprint_value(object *o, enum reading reading)
{
	struct walk w = {.left = limits_for[reading].bytes, .limits = &limits_for[reading]};

	return fingerprint_of_value(&w, o, 0) + reading;
}

u8 *put_value(u8 *at, object *o, enum reading reading, bool *partial)
{
	struct walk w = {
		.at = at, .left = limits_for[reading].bytes, .limits = &limits_for[reading]};

	write_value(&w, o, 0);
	*partial = w.partial;
	return w.at;
}

u64 fingerprint_error(object *exception, object *traceback)
{
	struct walk w = {.limits = &error_limits};

	return ~fingerprint_of_error(&w, exception, traceback, 0);
}

u8 *put_error(u8 *at, object *exception, object *traceback)
{
	struct walk w = {.at = at, .limits = &error_limits};

	write_error(&w, exception, traceback, 0);
	return w.at;
}
