/* Writes folded stacks for flame-graph tools: each line has names between semicolons, and a sum. */
#pragma once

#include "heap/holders/flames.h"
#include "report/export_file.h"

/* Counts the lines into `*stacks`. */
MUST_CHECK bool folded_write(struct export_file *file, const flame_list *flames, uint64_t *stacks);
