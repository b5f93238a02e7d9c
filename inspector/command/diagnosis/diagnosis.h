/* All that `report` knows of one moment of a target. It has no output of its own. */
#pragma once

#include "command/command.h"
#include "command/diagnosis/problem.h"
#include "heap/memory_regions.h"

enum diagnosis_part {
    PART_CRASH,
    PART_THREADS,
    PART_TASKS,
    PART_CORRUPTION,
    PART_MEMORY,
    PART_COUNT,
};

struct diagnosis {
    struct problem_list problems; /* the gravest first */
    struct crash crash;
    struct stack_snapshot threads;
    struct stack_snapshot tasks;   /* empty if the program has none */
    const struct heap *heap;       /* NULL if it could not be indexed */
    struct memory_regions regions; /* only the total, where objects have nearly all */
    bool has_regions;
    struct text gaps[PART_COUNT];     /* why a part is missing or incomplete; else empty */
    struct command_line target_words; /* that name the target in a command */
};

/*
 * Reads the request's own subject, or another that it has opened. A part that cannot be read
 * leaves a gap, and is no failure. With `wants_first_only`, memory is not looked at once there is
 * a graver problem. `diagnosis` starts zeroed, must not move, and must not outlive the moment.
 */
MUST_CHECK bool diagnosis_make(const struct request *request, struct subject *subject,
                               bool wants_first_only, struct diagnosis *diagnosis);
void diagnosis_free(struct diagnosis *diagnosis);

static inline bool diagnosis_is_grave(const struct diagnosis *diagnosis)
{
    return diagnosis->problems.all.count &&
           problem_kind_is_grave(diagnosis->problems.all.items->kind);
}
