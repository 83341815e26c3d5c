// Reads the start of a value, and sends it unless the collector has it already.
#pragma once

#include "cpython.h"

// How much of a value is read.
enum reach {
	// For arguments and results.
	REACH_PLAIN,
	// For what an effect carries.
	REACH_WIDE,
};

// Equal prints mean that the recording would show no difference.
u64 print_value(object *, enum reach);
// Whether the recording would show all that a library could take from a value.
bool is_read_whole(object *, enum reach);
// These return the value's number, which holds for the record that is written next.
u16 send_printed(object *, enum reach, u64 print);
// For bytes that begin something of some size, which is negative if it is not known.
u16 send_start_of(object *bytes, i64 size);
// The traceback may be NULL.
u16 send_error(object *exception, object *traceback);
// Makes every value be sent again.
void forget_values(void);

INLINE u16 send_value(object *o, enum reach reach)
{
	return o ? send_printed(o, reach, print_value(o, reach)) : 0;
}
