#include "values.h"

#include "../../batch/c/stream.h"
#include "fingerprint.h"

static u8 scratch[LONGEST_ENCODING];

// The values that were sent last, by their fingerprints.
#define WAYS 4
static _Alignas(64) struct sent {
	u64 fingerprint, serial;
} sent[VALUES / WAYS][WAYS];
// The serial number of the next value. Its lower bits are the number in records.
static u64 serial = VALUES + 1;
// A value is not used so close to the reuse of its number that one record could outlast it.
#define MARGIN 256

void forget_values(void)
{
	serial += VALUES;
}

// Returns the number of a value that was sent recently, by its fingerprint, or zero.
INLINE u16 number_if_sent(u64 fingerprint)
{
	const struct sent *known = sent[fingerprint % (VALUES / WAYS)];

	for (int i = 0; i < WAYS; i++) {
		if (known[i].fingerprint == fingerprint &&
		    serial - known[i].serial < VALUES - MARGIN)
			return known[i].serial % VALUES;
	}
	return 0;
}

// Sends the encoding in scratch, up to `end`, as a new value. Remembers its fingerprint, and
// returns its number.
static u16 define_value(u64 fingerprint, u8 *end)
{
	struct sent *known = sent[fingerprint % (VALUES / WAYS)], *oldest = known;
	u16 number = serial % VALUES;

	if (end - scratch > LONGEST_RECORD)
		end = put_text(scratch, KIND_ELIDED, "", 0, 0);
	end_record(put_string(put_number(begin_record(RECORD_VALUE, end - scratch + 8), number),
			      scratch, end - scratch));
	for (int i = 1; i < WAYS; i++)
		oldest = known[i].serial < oldest->serial ? &known[i] : oldest;
	*oldest = (struct sent){fingerprint, serial};
	serial += 1 + (number == VALUES - 1);
	return number;
}

static NOINLINE u16 write_and_define(object *o, enum reading reading, u64 fingerprint)
{
	bool partial;

	return define_value(fingerprint, put_value(scratch, o, reading, &partial));
}

u16 send_fingerprinted(object *o, enum reading reading, u64 fingerprint)
{
	return number_if_sent(fingerprint) ?: write_and_define(o, reading, fingerprint);
}

bool is_read_whole(object *o, enum reading reading)
{
	bool partial;
	const u8 *end = put_value(scratch, o, reading, &partial);

	return !partial && end - scratch <= LONGEST_RECORD;
}

u16 send_start_of(object *bytes, i64 size)
{
	const u8 *data = ((struct bytes *)bytes)->data;
	i64 kept = least(size_of(bytes), PYTHON_EFFECT_TEXT);
	i64 more = size < 0 ? -1 : size - kept;
	u64 fingerprint = fingerprint_bytes(~more, data, kept);

	return number_if_sent(fingerprint)
		       ?: define_value(fingerprint,
				       put_text(scratch, KIND_BYTES, data, kept, more));
}

u16 send_error(object *exception, object *traceback)
{
	if (!is(exception, TYPE_EXCEPTION))
		return 0;
	traceback = traceback ?: AT(object *, exception, layout.exception_traceback);
	u64 fingerprint = fingerprint_error(exception, traceback);
	return number_if_sent(fingerprint)
		       ?: define_value(fingerprint, put_error(scratch, exception, traceback));
}
