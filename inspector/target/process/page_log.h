/*
 * Measures the residency of a process. A copy looks up the state of its pages anyway, so it logs
 * them, and they are of the same moment as their contents. All else is read after the pause.
 */
#pragma once

#include "target/process/batches.h"

/* A zeroed log is empty. */
struct page_log {
    page_run_list runs;
    page_run_list swapped; /* before the copy, which brings the pages back in */
};

typedef bool region_test(struct target *target, const struct region *region);

/* Any thread may call these two. */
MUST_CHECK bool page_log_add(struct page_log *log, struct target *target,
                             const struct batch *batch);
MUST_CHECK bool page_log_note_swapped(struct page_log *log, struct target *target,
                                      const struct batch *batch);

/*
 * Looks up the regions that are not logged, which is all of them if `is_logged` is NULL, and gives
 * the target its residency. The target gets none if the kernel does not tell, which is no failure.
 */
MUST_CHECK bool page_log_finish(struct page_log *log, struct target *target,
                                region_test *is_logged);

void page_log_free(struct page_log *log);
