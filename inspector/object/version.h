/* Which release of CPython a target runs. */
#pragma once

#include "object/python.h"

/* Sets `python->version`, also in an interpreter that has begun or finished shutting down. */
MUST_CHECK bool version_find(struct python *python);
