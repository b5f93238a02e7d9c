/* What an entry of a class's dict makes of an attribute: a value, a field, or code to run. */
#pragma once

#include "object/attributes/attribute_record.h"

/* Corrects the storage and the value of an attribute that has OBHEAD_STORAGE_CLASS. */
MUST_CHECK bool descriptor_classify(struct python *python, struct object object,
                                    struct attribute *attribute);

/* Whether getting it only binds or unwraps a function, and runs none. */
bool descriptor_is_method(const struct python *python, struct object entry);
