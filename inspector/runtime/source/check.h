/* Checks whether a source file's text can be the code that a frame is running. */
#pragma once

#include "runtime/source/code_summary.h"
#include "runtime/source/file.h"

/* Sets `has_changed` if the function does not start where its code says, or if the code cannot
 * have come from the statement at that line. Where there is doubt, the text passes. */
MUST_CHECK bool source_check(struct source_file *file, const char *function,
                             const struct code_summary *summary, int line);
