// Gives each mutable object a number that no other object of the process has had.
//
// The numbers are kept in a table by address, which holds no reference. CPython reuses an address
// at once, so an object gets a number only if the probe has hooked the deallocator of its type,
// which removes the entry. A weak reference would not do: the program can see one, and lists and
// dicts allow none.
#pragma once

#include "cpython.h"

// Takes any class that is written in Python, to learn the deallocator that all such classes share.
void identities_start(const struct type *python_class);
// Returns the object's identity, or zero if the object has none.
u32 identity_of(object *);
// Numbers objects from 1 again, for a process that is new to the collector.
void restart_identities(void);
