// Macros and helpers for defining the functions of the module.
#pragma once

#include "cpython.h"

#define FUNCTION(name)                                                                             \
	static object *name##_function(object *module __attribute__((unused)),                     \
				       object *const *args __attribute__((unused)),                \
				       i64 count __attribute__((unused)))

#define METHOD(name)                                                                               \
	{                                                                                          \
#name, name##_function, METHOD_FASTCALL, NULL                                      \
	}

// Returns a new reference to True or False.
INLINE object *truth(bool value)
{
	return owned(value ? &_Py_TrueStruct : &_Py_FalseStruct);
}

// Returns the characters of an ASCII str as a C string.
INLINE const char *text_of(object *str)
{
	return (const char *)characters_of((struct str *)str);
}
