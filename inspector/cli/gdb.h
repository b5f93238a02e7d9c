/* obhead gdb */
#pragma once

#include <stddef.h>

/* Becomes GDB, with the plugin loaded. It returns only to say why it could not. */
const char *gdb_start(char *const *arguments, size_t count);
