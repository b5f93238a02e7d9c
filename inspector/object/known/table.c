#include "object/known/table.h"

#define KNOWN(name) extern const struct known_class name##_class;
#include "object/known/classes.def"

const struct known_class *const known_class_table[] = {
#define KNOWN(name) &name##_class,
#include "object/known/classes.def"
    NULL,
};
