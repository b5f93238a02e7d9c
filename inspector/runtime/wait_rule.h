/* Describes a function in which a task waits. Each library of tasks has a table of these. */
#pragma once

#include "object/frames/frame.h"
#include "runtime/waits/wait.h"

#define ANY_FUNCTION ""
#define HOLDERS_ARE_ITSELF "" /* the awaited object is a task, or a collection of tasks */

/*
 * The rules apply to a task's frames from the innermost on, for as long as those are a library's.
 * So an outer rule replaces an inner one, as Queue.join() does the wait() of the queue's Event.
 * A table ends with a zeroed rule, and the first one that fits a frame is used.
 */
struct wait_rule {
    const char *module;
    const char *function;
    const char *class; /* of `self`, or one of its bases; NULL for any */
    enum wait_kind kind;
    const char *object; /* the variable that has the awaited object, or NULL */

    /* The attribute of that object that names its holders. If NULL, whoever is inside a `with`. */
    const char *holders;
    enum wait_ending ending;
    const char *units; /* the attribute that says how many holders there can be, or NULL */

    const char *timeout;     /* the variable that has a number if the wait will end by itself */
    bool yields_to_inner;    /* the function may also wait for something else on its way */
    bool keeps_cancellation; /* cancelling the waiter does not cancel the tasks that it waits for */

    /* Each may be NULL. The first corrects the wait from its frame; the second replaces `units`. */
    bool (*refine)(struct python *python, const struct frame *frame, struct wait *wait);
    bool (*count_units)(struct python *python, address_t object, int64_t *units);
};
