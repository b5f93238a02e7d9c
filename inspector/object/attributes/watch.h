/* Follows one attribute of one object from write to write, wherever it is stored. */
#pragma once

#include "obhead/debugger.h"
#include "object/type.h"

struct watched_value {
    address_t object;
    struct text repr; /* empty while the attribute is not set */
};

struct watch {
    unsigned id;
    unsigned number;  /* the host's */
    struct text path; /* as the user wrote it */
    size_t name_start;
    address_t holder;
    bool is_started;
    bool is_member; /* otherwise the value is in the holder's dict or values */
    struct member member;

    struct obhead_watch_state state;
    struct watched_value value;
    struct watched_value previous;

    /* The dict and its table when last consistent, and the table that it has moved to since. */
    address_t dict;
    address_t table;
    address_t unsettled_table;
};

/* Reads the attribute and chooses the words to watch. The first call counts no change. */
MUST_CHECK bool watch_update(struct python *python, struct watch *watch);
void watch_free(struct watch *watch);

static inline const char *watch_name(const struct watch *watch)
{
    return text_string(&watch->path) + watch->name_start;
}
