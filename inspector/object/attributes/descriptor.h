/* Decides whether an entry of a class's dict gives a value, reads a field, or runs code. */
#pragma once

#include "object/attributes/attribute_record.h"

/* Corrects the storage and the value of an attribute that has OBHEAD_STORAGE_CLASS. */
MUST_CHECK bool descriptor_classify(struct python *python, struct object object,
                                    struct attribute *attribute);

/* Whether getting the entry only binds or unwraps a function, and runs no Python code. */
bool descriptor_is_method(const struct python *python, struct object entry);
