/*
 * What a debugger needs besides commands: values for its printers and expressions, completion, and
 * watchpoints. Each takes a session that has a host. A false result leaves obhead_message().
 */
#pragma once

#include "obhead/obhead.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Its strings are safe for a terminal. */
struct obhead_value {
    uint64_t address; /* 0 for what is no object, such as a C number in a member */
    const char *name; /* of a child: "owner", "[0]", "['key']" */
    const char *type; /* NULL where no object is */
    const char *repr; /* always there when `address` is 0 */
    bool has_children;
};

/* 0 is no limit. */
struct obhead_limits {
    size_t items;     /* of each container or string */
    unsigned nesting; /* one more than the depth of the containers that are opened */
    bool brief;       /* for a line of a backtrace */
};

/* Follows ".name[0]" from an object; or from 0, a path that starts at a variable or a module. */
OBHEAD_API bool obhead_resolve(struct obhead_session *session, uint64_t start, const char *path,
                               struct obhead_value *value);

/* Takes any address. Without limits it makes no repr, and is quick. */
OBHEAD_API bool obhead_describe(struct obhead_session *session, uint64_t address,
                                const struct obhead_limits *limits, struct obhead_value *value);

/* An object's items, then its own attributes. */
OBHEAD_API bool obhead_count_children(struct obhead_session *session, uint64_t address,
                                      uint64_t *count);
OBHEAD_API bool obhead_list_children(struct obhead_session *session, uint64_t address,
                                     uint64_t first, size_t count, struct obhead_value *children);

struct obhead_completions {
    const char *endings; /* what may be appended to the line, each with a newline after it */
    bool wants_object;   /* so a C expression would do as well */
};

/* `line` is as for obhead_run_line(), up to the cursor. */
OBHEAD_API bool obhead_complete(struct obhead_session *session, const char *line,
                                struct obhead_completions *completions);

enum {
    OBHEAD_WATCH_WORDS = 4
};

struct obhead_watch_state {
    uint64_t words[OBHEAD_WATCH_WORDS]; /* the aligned words to watch from now on; some repeat */
    uint64_t changes;                   /* stop when this grows; its end counts as one */
    bool has_ended;
};

/* Call it whenever one of the words was written to. */
OBHEAD_API bool obhead_watch_poll(struct obhead_session *session, unsigned watch,
                                  struct obhead_watch_state *state);
OBHEAD_API void obhead_watch_remove(struct obhead_session *session, unsigned watch);

#ifdef __cplusplus
}
#endif
