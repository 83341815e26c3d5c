// The value reader. It encodes the start of an object as docs/batches.md describes, by reading
// memory. It runs no code of the program.
#pragma once

#include "cpython.h"

// Holds the largest encoding that the limits allow, which is far more than a record holds.
#define LONGEST_ENCODING (1 << 20)

// How much of a value is read.
enum reading {
	// For arguments and results.
	READ_FOR_CALL,
	// For what an effect carries.
	READ_FOR_EFFECT,
};

// Two values with equal fingerprints have the same encoding.
u64 fingerprint_value(object *, enum reading);
// Encodes a value and returns the end. Sets partial if the encoding lacks some of the value.
u8 *put_value(u8 *at, object *, enum reading, bool *partial);

// These two take an exception with its stack and its causes. The traceback may be NULL.
u64 fingerprint_error(object *exception, object *traceback);
u8 *put_error(u8 *at, object *exception, object *traceback);
