// Encodes values that hold no others: numbers, dates, times and names.
#pragma once

#include "types.h"

// The most that put_scalar writes.
#define LONGEST_SCALAR 1024

// Encodes an integer of any size, or an object of a form from FORM_TYPE to FORM_UUID. Returns the
// end, or NULL for an object that is not what its type promises.
u8 *put_scalar(u8 *at, object *o, const struct type_info *info);
// Returns whether put_scalar loses nothing of the value. An enum's name does, and so does a time
// zone that is shown by its type.
bool is_scalar_whole(object *, const struct type_info *);

#define LONGEST_SCALAR_TEXT 2048

// Writes the plain text of a number, a time, a duration or a UUID, and gives its kind. Returns NULL
// for any other value, and for one that it cannot write whole.
u8 *put_scalar_text(u8 *at, object *, const struct type_info *, u8 *kind);
