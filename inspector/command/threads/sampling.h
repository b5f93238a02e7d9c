/* `stack --sample`: reads a process again and again, and reports what each thread did meanwhile. */
#pragma once

#include "command/threads/owners.h"
#include "runtime/stacks/samples.h"

/* Samples for this long, and then reads the stacks as owners_read() does. */
MUST_CHECK bool sampling_run(struct request *request, struct stack_options options,
                             uint64_t microseconds, struct stack_samples *samples,
                             struct owners *owners);

/* Adds the key "sampled" and its sentences to a thread's row. */
void sampling_report(struct value_cache *values, const struct stack_snapshot *snapshot,
                     const struct stack_owner *owner);
