/* Turns a crash and the corruption of a heap into problems, the most specific cause first. */
#pragma once

#include "command/diagnosis/problem.h"
#include "heap/audit/finding_paths.h"

/* `audit` and `paths` are NULL where they could not be read. */
MUST_CHECK bool crash_problems_add(struct problem_list *list, const struct crash *crash,
                                   const struct audit *audit, const struct shortest_paths *paths);
