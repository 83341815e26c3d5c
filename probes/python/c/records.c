#include "records.h"

#include "../../batch/c/amd64.h"
#include "identity.h"
#include "spans.h"
#include "text.h"
#include "values.h"

// In characters. A record has one text this long at most, and the others are names.
#define LONGEST_TEXT 8192
#define MOST_PARTS 12

u64 writing_thread;
static object *process;
static void (*on_collector_gone)(void);

void records_start(object *described, void (*collector_gone)(void))
{
	on_collector_gone = collector_gone;
	process = owned(described);
}

bool open_records(void)
{
	enum resumption how = stream_resume();

	if (how == STREAM_CLOSED)
		return false;
	writing_thread = 0;
	forget_spans();
	forget_values();
	if (how == STREAM_OPENED) {
		restart_identities();
		send_record(RECORD_PROCESS, (u64[]){system_call(SYS_GETPPID, 0, 0, 0, 0, 0)}, 1,
			    items_of(process));
	}
	return true;
}

bool resume(void)
{
	if (stream.stopped)
		return false;

	bool flows = open_records();
	// The probe can detach only between calls, so that is left to the callback.
	if (stream.stopped)
		on_collector_gone();
	return flows;
}

void switch_thread(u64 id)
{
	writing_thread = id;
	end_record(put_uint(begin_record(RECORD_THREAD, LONGEST_VARINT), id));
}

// Sends any value that a part refers to, and returns the number that the record holds for the part.
// For a text that is its length.
static u64 prepare_part(char code, object *part, i64 *room)
{
	i64 number = 0, digits;

	switch (code) {
	case 'p':
		return slot_for(span_in(part));
	case 'v':
		return send_value(part, READ_FOR_CALL);
	case 'w':
		return part == NONE ? 0 : send_value(part, READ_FOR_EFFECT);
	case 'e':
		return send_error(part, NULL);
	case 's':
		if (is(part, TYPE_STR))
			number =
				least(least(((struct str *)part)->length, LONGEST_TEXT), *room / 4);
		*room -= 4 * number;
		return number;
	default:
		return is(part, TYPE_INT) && small_integer(part, &number, &digits) ? number : 0;
	}
}

void send_record(u8 kind, const u64 *numbers, int count, object *const *parts)
{
	const char *codes = record_layouts[kind].codes;
	const i64 most = LONGEST_RECORD - MOST_PARTS * LONGEST_VARINT;
	u64 prepared[MOST_PARTS] = {0};
	i64 room = most;

	for (int i = 0; codes[i]; i++)
		prepared[i] =
			i < count ? numbers[i] : prepare_part(codes[i], parts[i - count], &room);
	u8 *at = begin_record(kind, most - room + MOST_PARTS * LONGEST_VARINT);
	for (int i = 0; codes[i]; i++) {
		if (codes[i] == 'p' || codes[i] == 'u' || (codes[i] == 's' && !prepared[i]))
			at = put_uint(at, prepared[i]);
		else if (codes[i] == 'i')
			at = put_int(at, prepared[i]);
		else if (codes[i] == 's')
			at = put_str(at, parts[i - count], prepared[i]);
		else
			at = put_number(at, prepared[i]);
	}
	end_record(at);
}

void send_note(const char *kind, const char *text)
{
	u8 *at = put_string(begin_record(RECORD_NOTE, length(text) + 32), kind, length(kind));

	end_record(put_uint(put_string(at, text, length(text)), 0));
}
