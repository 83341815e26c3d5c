// Encodes the characters of a str.
#pragma once

#include "cpython.h"

// The most bytes of a type's or a field's name.
#define LONGEST_NAME 80

// Writes the first characters of a str as UTF-8, in at most four bytes each, and returns the end.
u8 *put_utf8(u8 *at, const object *str, i64 most);
// Writes the first characters of a str as a counted string of less than 2 MiB, and returns the end.
u8 *put_str(u8 *at, const object *str, i64 most);
