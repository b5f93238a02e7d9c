#include "runtime/stacks/snapshot.h"

void stack_snapshot_free(struct stack_snapshot *snapshot)
{
    vector_for_each (owner, &snapshot->owners) {
        vector_free(&owner->frames);
        vector_free(&owner->raised.traceback);
        vector_free(&owner->handled.traceback);
    }
    vector_free(&snapshot->owners);
    vector_free(&snapshot->listed);
    vector_free(&snapshot->deadlocks);
    thread_list_free(&snapshot->threads);
    address_map_free(&snapshot->tasks);
    frame_reader_free(&snapshot->reader);
    *snapshot = (struct stack_snapshot){0};
}

struct who stack_owner_who(struct stack_owner *owner)
{
    if (owner->kind == STACK_OF_THREAD)
        return (struct who){WHO_THREAD, (uint64_t)owner->thread.state->id, owner->name,
                            .owner = owner};
    return (struct who){WHO_TASK, owner->address, owner->name, .owner = owner};
}

const struct stack_frame *stack_owner_waiting_frame(const struct stack_owner *owner)
{
    const struct stack_frame *found = NULL;
    vector_for_each (frame, &owner->frames) {
        if (!frame->code->is_native && frame->level <= owner->wait.level)
            found = frame;
    }
    return found;
}

static bool find_sources(struct frame_reader *reader, stack_frames *frames)
{
    vector_for_each (frame, frames) {
        if (!frame_reader_find_source(reader, frame))
            return false;
    }
    return true;
}

bool stack_snapshot_find_sources(struct stack_snapshot *snapshot)
{
    struct frame_reader *reader = &snapshot->reader;
    vector_for_each (owner, &snapshot->owners) {
        if (owner->is_shown && !(find_sources(reader, &owner->frames) &&
                                 find_sources(reader, &owner->raised.traceback) &&
                                 find_sources(reader, &owner->handled.traceback)))
            return false;
    }
    return true;
}
