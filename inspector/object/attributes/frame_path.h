/* Follows the steps of a path that a frame's C getters compute, such as f_locals['x'], gi_frame and
 * f_back. From 3.11 these steps pass through frames that have no object. */
#pragma once

#include "object/attributes/path_walk.h"
#include "object/frames/frame.h"

/* Takes all such steps that come next in the walk. There may be none. */
MUST_CHECK bool frame_path_follow(struct path_walk *walk);

/* Steps to a variable. Fails with ERROR_NOT_FOUND and the nearest name if it is not bound. */
MUST_CHECK bool frame_path_variable(struct python *python, const struct frame *frame,
                                    const char *name, struct path_end *end);
