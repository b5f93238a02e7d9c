/* The facts about an object with which `header` and `attrs` both start. */
#pragma once

#include "command/command.h"
#include "object/instance.h"

/* Reports "object", "refcount", "immortal", "dict" and "shared", and a title line. */
MUST_CHECK bool summary_report(struct request *request, struct object object);
