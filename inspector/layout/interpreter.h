/* Finds the module of a target that contains the interpreter. */
#pragma once

#include "target/modules/module.h"

/* A function, because a host program may hold its own copies of libpython's variables. */
#define INTERPRETER_EXPORT "PyType_Ready"

/* Lets the symbol table replace the exports of a program that links libpython statically. */
void interpreter_allow_hidden_exports(struct binary *binary);

/* Returns the executable or a libpython. Fails if the target is not a Python process. */
struct module *interpreter_find(struct target *target);
