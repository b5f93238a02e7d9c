/* Follows one path from many objects, and looks each attribute up only once for each type. */
#pragma once

#include "object/member.h"

/* For one thread. It starts with its path alone. */
struct path_memo {
    const char *path; /* ".owner.name" */
    struct address_map habits;
};

/* As path_follow(), but where the path leads nowhere `value` is zero, and that is no failure. */
MUST_CHECK bool path_memo_follow(struct path_memo *memo, struct python *python, address_t address,
                                 struct member_value *value);
void path_memo_free(struct path_memo *memo);
