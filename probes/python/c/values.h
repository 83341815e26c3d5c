// Numbers values, and sends each unless the collector has it already.
#pragma once

#include "reader.h"

// Returns whether the recording would show all that a library could take from a value.
bool is_read_whole(object *, enum reading);
// Sends a value unless the collector has its fingerprint already. Like each send function here, it
// returns the value's number, which holds for the record that is written next.
u16 send_fingerprinted(object *, enum reading, u64 fingerprint);
// Sends bytes that are the start of a body of some size, which is negative if it is not known.
u16 send_start_of(object *bytes, i64 size);
// Sends an exception with its stack, or returns zero for any other object. The traceback may be
// NULL.
u16 send_error(object *exception, object *traceback);
// Makes every value be sent again.
void forget_values(void);

INLINE u16 send_value(object *o, enum reading reading)
{
	return o ? send_fingerprinted(o, reading, fingerprint_value(o, reading)) : 0;
}
