/* The facts that `header` and `attrs` both open with. */
#pragma once

#include "command/command.h"
#include "object/instance.h"

/* Reports "object", "refcount", "immortal", "dict" and "shared", and a title line. */
MUST_CHECK bool summary_report(struct request *request, struct object object);
