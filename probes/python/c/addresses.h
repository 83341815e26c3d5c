// A hash table from the addresses of live objects to their serial numbers. It holds no references.
#pragma once

#include "cpython.h"

// Returns the serial number of an object, or zero if the table lacks its address.
u64 find_address(const object *);
// Adds or replaces an entry. A table that is full forgets all its entries first. Returns false if
// memory has run out.
bool put_address(const object *, u64 serial);
// Removes an object's entry, if it has one. A subinterpreter with a GIL of its own may call this at
// any time, for its own objects.
void remove_address(const object *);
