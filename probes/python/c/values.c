#include "values.h"

#include "../../batch/c/stream.h"
#include "functions.h"
#include "print.h"
#include "scalars.h"
#include "types.h"

// What each value counts against the bytes of a reach, beside its text.
#define ITEM_COST 12
#define MOST_ITEMS 32
#define MOST_FIELDS 48
#define DEEPEST 4
// Added to the depth of whatever lies within an object's fields.
#define IN_OBJECT 256
#define MOST_FRAMES 32
#define MOST_CAUSES 3
#define LONGEST_TRACEBACK 2048
#define LONGEST_PATH 200

static const struct limits {
	i32 bytes, text, inner_text, items;
} reaches[] =
	{
		[REACH_PLAIN] = {2048, 256, 80, 8},
		[REACH_WIDE] = {6144, 2048, 256, MOST_ITEMS},
},
  error_limits = {1024, 1024, 200, 8};

struct walk {
	u8 *at;
	i32 left;
	const struct limits *limits;
	// Set once the walk has met something that can change in place.
	bool changeable;
	// Set once a walk that writes has left something out.
	bool partial;
};

// The forms that cannot. A tuple's items speak for themselves.
#define UNCHANGEABLE                                                                               \
	(1ULL << FORM_OPAQUE | 1ULL << FORM_INT | 1ULL << FORM_FLOAT | 1ULL << FORM_STR |          \
	 1ULL << FORM_BYTES | 1ULL << FORM_TUPLE | 1ULL << FORM_TYPE | 1ULL << FORM_FUNCTION)

// The prints of dicts, each at some depth and reach, and what they took of a walk's bytes.
static struct settled {
	u64 version, print;
	u32 place;
	i32 cost;
} settled[1024];

// Finds the first items of a set or a deque, and returns their count.
static i64 gather(object *o, u8 form, object **items, i64 most)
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

// Goes through a traceback from the outside, and leaves its last levels in a ring.
static int innermost(object *traceback, struct traceback **levels)
{
	struct traceback *level = traceback && traceback->type == &PyTraceBack_Type
					  ? (struct traceback *)traceback
					  : NULL;
	int count = 0;

	for (; level && count < LONGEST_TRACEBACK; level = level->next)
		levels[count++ % MOST_FRAMES] = level;
	return count;
}

static object *cause_of(object *exception)
{
	object *cause = AT(object *, exception, layout.exception_cause);

	if (!cause && !AT(char, exception, layout.exception_suppress))
		cause = AT(object *, exception, layout.exception_context);
	return is(cause, TYPE_EXCEPTION) ? cause : NULL;
}

static u64 print_level(const struct traceback *level)
{
	object *code = code_of(frame_in(level->frame));

	return mix((u64)code + level->instruction,
		   print_str(AT(object *, code, layout.code_name), LONGEST_NAME) +
			   print_str(AT(object *, code, layout.code_file), LONGEST_PATH));
}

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
#define WALK(name) print_of_##name
#include "walk.h"
#define WRITING true
#define WALK(name) write_##name
#include "walk.h"

// Holds the largest value that the limits allow, which is far more than a record does.
static u8 scratch[1 << 20];

// The values that were sent last, by their prints.
#define WAYS 4
static _Alignas(64) struct sent {
	u64 print, serial;
} sent[VALUES / WAYS][WAYS];
// The next value's. The lower bits are its number.
static u64 serial = VALUES + 1;
// A value is not used so close to the reuse of its number that one record could outlast it.
#define MARGIN 256

void forget_values(void)
{
	serial += VALUES;
}

INLINE u16 number_of(u64 print)
{
	const struct sent *known = sent[print % (VALUES / WAYS)];

	for (int i = 0; i < WAYS; i++) {
		if (known[i].print == print && serial - known[i].serial < VALUES - MARGIN)
			return known[i].serial % VALUES;
	}
	return 0;
}

static u16 define(u64 print, u8 *end)
{
	struct sent *known = sent[print % (VALUES / WAYS)], *oldest = known;
	u16 number = serial % VALUES;

	if (end - scratch > LONGEST_RECORD)
		end = put_text(scratch, KIND_ELIDED, "", 0, 0);
	end_record(put_string(put_number(begin_record(RECORD_VALUE, end - scratch + 8), number),
			      scratch, end - scratch));
	for (int i = 1; i < WAYS; i++)
		oldest = known[i].serial < oldest->serial ? &known[i] : oldest;
	*oldest = (struct sent){print, serial};
	serial += 1 + (number == VALUES - 1);
	return number;
}

u64 print_value(object *o, enum reach reach)
{
	struct walk w = {.left = reaches[reach].bytes, .limits = &reaches[reach]};

	return print_of_value(&w, o, 0) + reach;
}

static NOINLINE u16 write_and_define(object *o, enum reach reach, u64 print)
{
	struct walk w = {.at = scratch, .left = reaches[reach].bytes, .limits = &reaches[reach]};

	write_value(&w, o, 0);
	return define(print, w.at);
}

u16 send_printed(object *o, enum reach reach, u64 print)
{
	return number_of(print) ?: write_and_define(o, reach, print);
}

bool is_read_whole(object *o, enum reach reach)
{
	struct walk w = {.at = scratch, .left = reaches[reach].bytes, .limits = &reaches[reach]};

	write_value(&w, o, 0);
	return !w.partial && w.at - scratch <= LONGEST_RECORD;
}

u16 send_start_of(object *bytes, i64 size)
{
	const u8 *data = ((struct bytes *)bytes)->data;
	i64 kept = least(size_of(bytes), reaches[REACH_WIDE].text);
	i64 more = size < 0 ? -1 : size - kept;
	u64 print = print_bytes(~more, data, kept);

	return number_of(print) ?: define(print, put_text(scratch, KIND_BYTES, data, kept, more));
}

u16 send_error(object *exception, object *traceback)
{
	struct walk w = {.at = scratch, .limits = &error_limits};

	if (!is(exception, TYPE_EXCEPTION))
		return 0;
	traceback = traceback ?: AT(object *, exception, layout.exception_traceback);
	u64 print = ~print_of_error(&w, exception, traceback, 0);
	u16 number = number_of(print);
	if (number)
		return number;
	write_error(&w, exception, traceback, 0);
	return define(print, w.at);
}
