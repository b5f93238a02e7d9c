/* The steps of a path that a C getter would work out from a frame: f_locals['x'], gi_frame, f_back
 * and their like. From 3.11 they pass through frames that have no object. */
#pragma once

#include "object/attributes/path_walk.h"
#include "object/frames/frame.h"

/* Takes as many such steps from `*next` on as there are, which may be none, and moves past them. */
MUST_CHECK bool frame_path_follow(struct path_walk *walk);

/* The step to a variable. Fails with ERROR_NOT_FOUND and the nearest name if it is not bound. */
MUST_CHECK bool frame_path_variable(struct python *python, const struct frame *frame,
                                    const char *name, struct path_end *end);
