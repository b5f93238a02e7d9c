/* Follows paths that start at the name of a loaded module. */
#pragma once

#include "object/attributes/path.h"

/* Whether a module's name starts the path. */
MUST_CHECK bool modules_start_path(struct python *python, const char *path, bool *starts);

/* Follows a path such as shop.orders.CACHE['k']. */
MUST_CHECK bool modules_follow_path(struct python *python, const char *path, struct path_end *end);
