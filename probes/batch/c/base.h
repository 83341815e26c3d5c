// What a probe with no C library needs: types, system calls and a few functions on memory.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef uint8_t u8;
typedef uint16_t u16;
typedef uint32_t u32;
typedef uint64_t u64;
typedef int32_t i32;
typedef int64_t i64;

#define INLINE static inline __attribute__((always_inline, unused))
#define NOINLINE __attribute__((noinline))
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
// The value of some type that lies at an offset from an address.
#define AT(type, address, offset) (*(type *)((char *)(address) + (offset)))

INLINE i64 least(i64 a, i64 b)
{
	return a < b ? a : b;
}

INLINE size_t length(const char *text)
{
	size_t size = 0;

	while (text[size])
		size++;
	return size;
}

// Returns whether two C strings are equal.
INLINE bool same(const char *a, const char *b)
{
	while (*a && *a == *b)
		a++, b++;
	return *a == *b;
}

// Copies bytes as memcpy does, but returns the end of the copy.
INLINE u8 *copy(u8 *to, const void *from, size_t size)
{
	const u8 *next = from;

	for (; size >= 8; size -= 8, to += 8, next += 8)
		__builtin_memcpy(to, next, 8);
	while (size--)
		*to++ = *next++;
	return to;
}

// Writes a number in decimal, padded with zeros to a width.
INLINE u8 *decimal(u8 *to, u64 n, int width)
{
	int size = 1;

	for (u64 rest = n; rest >= 10; rest /= 10)
		size++;
	size = size < width ? width : size;
	for (int i = size - 1; i >= 0; i--, n /= 10)
		to[i] = '0' + n % 10;
	return to + size;
}
