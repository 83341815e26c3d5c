// Fingerprints. A value whose print has been sent before is not sent again.
#pragma once

#include "cpython.h"

// The most bytes of a type's or a field's name.
#define LONGEST_NAME 80

INLINE u64 mix(u64 print, u64 word)
{
	__uint128_t product = (__uint128_t)(print ^ word ^ 0x2d358dccaa6c78a5) * 0x9e3779b97f4a7c15;

	// The sum makes the order count.
	return ((u64)product ^ (u64)(product >> 64)) + print;
}

INLINE u64 print_bytes(u64 print, const u8 *data, size_t size)
{
	u64 word = 0;

	print = mix(print, size);
	for (; size >= 8; size -= 8, data += 8) {
		__builtin_memcpy(&word, data, 8);
		print = mix(print, word);
	}
	for (word = 0; size; size--)
		word = word << 8 | *data++;
	return mix(print, word);
}

// Covers at least the first characters of a str. Most have a hash already.
INLINE u64 print_str(const object *o, i64 most)
{
	const struct str *s = (struct str *)o;

	if (LIKELY(s->hash != -1))
		return s->hash;
	return print_bytes(s->length * 8 + s->width, characters_of(s),
			   least(s->length, most) * s->width);
}

// Writes the first characters of a str as UTF-8, in at most four bytes each, and returns the end.
u8 *put_utf8(u8 *at, const object *str, i64 most);
// The same as a counted string, of less than 2 MiB.
u8 *put_str(u8 *at, const object *str, i64 most);
