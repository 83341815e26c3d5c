// Follows calls through sys.monitoring, from Python 3.12 on.
#pragma once

#include "cpython.h"

// Returns the callback for an event, by the event's name. disable is sys.monitoring.DISABLE.
object *monitoring_callback(const char *event, object *disable);
