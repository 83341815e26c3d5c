// The encoding of the parts of records and of values. Each function returns the end of what it
// wrote.
#pragma once

#include "base.h"
#include "format.h"

#define LONGEST_VARINT 10
// Two bytes for a value's number, and five for an identity.
#define LONGEST_OPERAND 7

INLINE u8 *put_uint(u8 *at, u64 n)
{
	for (; n >= 0x80; n >>= 7)
		*at++ = n | 0x80;
	*at = n;
	return at + 1;
}

INLINE u8 *put_int(u8 *at, i64 n)
{
	return put_uint(at, (u64)n << 1 ^ (u64)(n >> 63));
}

INLINE u8 *put_string(u8 *at, const void *text, size_t size)
{
	return copy(put_uint(at, size), text, size);
}

INLINE u8 *put_number(u8 *at, u16 value)
{
	__builtin_memcpy(at, &value, 2);
	return at + 2;
}

// Writes the number of an argument's or a result's value, and the identity of its object unless
// that is zero.
INLINE u8 *put_operand(u8 *at, u16 value, u32 identity)
{
	return identity ? put_uint(put_number(at, value | VALUES), identity)
			: put_number(at, value);
}

INLINE u8 *put_numbers(u8 *at, const u16 *values, u32 count)
{
	at = put_uint(at, count);
	for (u32 i = 0; i < count; i++)
		at = put_number(at, values[i]);
	return at;
}

INLINE u8 *put_text(u8 *at, u8 kind, const void *text, size_t size, i64 more)
{
	*at++ = TAG_TEXT;
	*at++ = kind;
	return put_int(put_string(at, text, size), more);
}

INLINE u8 *put_integer(u8 *at, i64 n)
{
	*at = TAG_INTEGER;
	return put_int(at + 1, n);
}

INLINE u8 *put_float(u8 *at, u64 bits)
{
	*at = TAG_FLOAT;
	return put_uint(at + 1, bits);
}

// The digits follow, each by put_uint, from the lowest.
INLINE u8 *put_digits(u8 *at, bool negative, i64 exponent, u64 base, u64 count)
{
	*at++ = TAG_DIGITS;
	*at++ = negative;
	return put_uint(put_uint(put_int(at, exponent), base), count);
}

INLINE u8 *put_open(u8 *at, u8 kind, const char *type, size_t size)
{
	*at++ = TAG_OPEN;
	*at++ = kind;
	return put_string(at, type, size);
}

// For TAG_NAME and TAG_THROWN.
INLINE u8 *put_named(u8 *at, u8 tag, const void *name, size_t size)
{
	*at = tag;
	return put_string(at + 1, name, size);
}

INLINE u8 *put_frame(u8 *at, u32 function, const void *name, size_t name_size, const void *file,
		     size_t file_size, i64 line)
{
	*at = TAG_FRAME;
	at = put_string(put_uint(at + 1, function), name, name_size);
	return put_int(put_string(at, file, file_size), line);
}

INLINE u8 *put_close(u8 *at, i64 more)
{
	*at = TAG_CLOSE;
	return put_int(at + 1, more);
}
