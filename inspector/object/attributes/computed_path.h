/* The steps of a path whose result is stored nowhere, but which we can work out as C code would. */
#pragma once

#include "object/attributes/array_path.h"
#include "object/attributes/frame_path.h"

/* Moves `*next` past such steps. If there is none, it changes neither that nor `*end`. */
MUST_CHECK static inline bool computed_path_follow(struct python *python, struct object object,
                                                   const char *path, const char **next,
                                                   struct path_end *end)
{
    return object.type->kind_id == KIND_NDARRAY
               ? array_path_follow(python, object, path, next, end)
               : frame_path_follow(python, object, path, next, end);
}
