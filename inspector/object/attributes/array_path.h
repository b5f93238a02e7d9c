/* The steps of a path that numpy's C code would work out from an array: .shape, [2, 3]. */
#pragma once

#include "object/attributes/path_walk.h"

/* Takes one such step at `*next` if there is one, and moves past it. */
MUST_CHECK bool array_path_follow(struct path_walk *walk);
