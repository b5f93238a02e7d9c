/*
 * What a debugger needs besides commands and objects: children for its printers, completion, and
 * watchpoints. A false result leaves obhead_message().
 */
#pragma once

#include "obhead/objects.h"

#ifdef __cplusplus
extern "C" {
#endif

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
