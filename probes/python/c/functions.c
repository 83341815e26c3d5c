#include "functions.h"

struct function ignored;
i64 function_index;
