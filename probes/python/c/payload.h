// The module's functions that send the whole parts of an effect's payload.
#pragma once

#include "cpython.h"

// _rootline/native.pyi documents each function.
extern struct method payload_methods[];
