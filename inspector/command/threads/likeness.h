/* Sums up the stacks of a process, so that --children can show like workers once. */
#pragma once

#include "command/digest.h"
#include "command/threads/values.h"
#include "runtime/stacks/snapshot.h"

/* `nouns` is what the owners are called, in the plural. */
void likeness_describe(struct process_digest *digest, const struct stack_snapshot *snapshot,
                       struct value_cache *values, const char *nouns);
