/* The `obhead gdb` command, which starts GDB with the plugin loaded. */
#pragma once

#include <stddef.h>

/* Replaces this process by GDB. Returns only on failure, with the error message. */
const char *gdb_start(char *const *arguments, size_t count);
