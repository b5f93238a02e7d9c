/*
 * The selected Python frame: the frame that the debugger's native frame runs in, until `up`, `down`
 * or `frame` chooses another. That choice lasts while the debugger stays in the same frame.
 */
#pragma once

#include "command/session.h"
#include "object/attributes/path.h"
#include "runtime/stack.h"

struct frame_selection {
    struct stack stack; /* of the host's thread, with at least one frame */
    struct chosen_frame place;
    bool is_chosen;
};

/* `selection` starts zeroed. ERROR_NOT_FOUND if the thread runs no Python code. */
MUST_CHECK bool selection_read(struct request *request, struct frame_selection *selection);
void selection_choose(struct request *request, struct frame_selection *selection, size_t level);
void selection_free(struct frame_selection *selection);

static inline const struct frame *selection_frame(const struct frame_selection *selection)
{
    return &selection->stack.frames.items[selection->place.level];
}

/* Reports the selected frame under the key "frame". */
MUST_CHECK bool selection_report(struct request *request, const struct frame_selection *selection);

/* What the name that starts a path means in the selected frame. */
struct selected_name {
    bool exists;     /* as a local or a global */
    bool is_chosen;  /* the user has chosen the frame */
    address_t value; /* 0 for a local that is not bound */
};

struct selected_name selection_find_name(struct request *request, const char *path);
MUST_CHECK bool selection_follow_name(struct request *request, struct selected_name name,
                                      const char *path, struct path_end *end);
