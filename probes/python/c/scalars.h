// The text of values that hold no others: numbers, moments and names.
#pragma once

#include "types.h"

// The most that put_scalar writes.
#define LONGEST_SCALAR 1024

// For the forms from FORM_TYPE to FORM_UUID, and an integer of any size. Returns NULL for an object
// that is not what its type promises.
u8 *put_scalar(u8 *at, object *o, const struct sort *sort);
