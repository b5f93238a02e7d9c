/* Which file is the interpreter. */
#pragma once

#include "target/modules/module.h"

/* A function, because a host program may hold its own copies of libpython's variables. */
#define INTERPRETER_EXPORT "PyType_Ready"

/* For a file that may be a program with libpython in it, which need not export that. */
void interpreter_allow_hidden_exports(struct binary *binary);

/* The executable or a libpython; NULL, with the remedy, if the target is not Python. */
struct module *interpreter_find(struct target *target);
