/* Follows the steps of a path that numpy computes from an array, such as .shape and [2, 3]. */
#pragma once

#include "object/attributes/path_walk.h"

/* Takes the next step of the walk if it is one that numpy computes. */
MUST_CHECK bool array_path_follow(struct path_walk *walk);
