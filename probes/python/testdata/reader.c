// Exposes the value reader alone, with no recording, to read_values.py.
#include "../c/reader.h"
#include "../c/types.h"

static u8 encoding[LONGEST_ENCODING];

bool start(long minor)
{
	types_start();
	return select_layout(minor);
}

// Returns the size of a value's encoding, and sets the other results.
long read_value(object *o, int reading, u8 **bytes, u64 *fingerprint, bool *partial)
{
	*bytes = encoding;
	*fingerprint = fingerprint_value(o, reading);
	return put_value(encoding, o, reading, partial) - encoding;
}
