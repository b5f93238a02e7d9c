/* Which file is the interpreter. */
#pragma once

#include "target/modules/module.h"

/* A function, because a host program may hold its own copies of libpython's variables. */
#define INTERPRETER_EXPORT "PyType_Ready"

/* The executable or a libpython; NULL, with the remedy, if the target is not Python. */
struct module *interpreter_find(struct target *target);
