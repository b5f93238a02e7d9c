/* Tells whether the process was ending when it crashed. */
#pragma once

#include "runtime/crash/site.h"
#include "runtime/stacks/snapshot.h"

MUST_CHECK bool finalization_find(const struct crash_site *site,
                                  const struct stack_snapshot *threads, bool *is_finalizing);
