/* Follows one path from many objects, and looks each attribute up only once for each type. */
#pragma once

#include "object/member.h"

/* The lookups that a thread has cached. The caller sets only the path. */
struct path_memo {
    const char *path; /* ".owner.name" */
    struct address_map steps;
};

/* Follows the path like path_follow(). A path that leads nowhere succeeds with a zero `value`. */
MUST_CHECK bool path_memo_follow(struct path_memo *memo, struct python *python, address_t address,
                                 struct member_value *value);
void path_memo_free(struct path_memo *memo);
