/* Decides whether the name of a thread or a task may be shown, since it may be made from data. */
#pragma once

#include "object/object.h"

/*
 * Returns `name`, which is the text of the object at `string`. If the reader hides computed names,
 * it returns NULL unless the name is a constant of the code, or one that a library has numbered.
 */
const char *given_name_to_show(struct python *python, address_t string, const char *name);
