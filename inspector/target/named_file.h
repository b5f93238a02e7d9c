/* A file that the target names, such as a program's source, opened as the target would see it. */
#pragma once

#include "target/target.h"

/* Opens a regular file under --sysroot or the process's own root. A relative path starts at a
 * process's working folder, and for a core at ours. Returns -1 with errno set. */
int target_open_file(const struct target *target, const char *path);

/* Whether the file was written or replaced after the process started, or after the core was
 * written. Never under --sysroot, with which the user vouches for the files. */
bool target_predates_file(const struct target *target, int descriptor);
