// A fingerprint is a 64-bit hash of all that would be sent of a value. A value whose fingerprint
// has been sent before is not sent again.
#pragma once

#include "cpython.h"

// Returns a fingerprint with one more word hashed into it.
INLINE u64 mix(u64 fingerprint, u64 word)
{
	__uint128_t product =
		(__uint128_t)(fingerprint ^ word ^ 0x2d358dccaa6c78a5) * 0x9e3779b97f4a7c15;

	// The sum makes the order count.
	return ((u64)product ^ (u64)(product >> 64)) + fingerprint;
}

INLINE u64 fingerprint_bytes(u64 fingerprint, const u8 *data, size_t size)
{
	u64 word = 0;

	fingerprint = mix(fingerprint, size);
	for (; size >= 8; size -= 8, data += 8) {
		__builtin_memcpy(&word, data, 8);
		fingerprint = mix(fingerprint, word);
	}
	for (word = 0; size; size--)
		word = word << 8 | *data++;
	return mix(fingerprint, word);
}

// Returns a hash that covers at least the first `most` characters of a str. It uses the str's own
// hash if that has been computed.
INLINE u64 fingerprint_str(const object *o, i64 most)
{
	const struct str *s = (struct str *)o;

	if (LIKELY(s->hash != -1))
		return s->hash;
	return fingerprint_bytes(s->length * 8 + s->width, characters_of(s),
				 least(s->length, most) * s->width);
}
