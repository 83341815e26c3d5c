// The module's functions with which hooks read the program's objects. None runs code of the
// program.
#pragma once

#include "cpython.h"

// _rootline/native.pyi documents each function.
extern struct method inspect_methods[];
