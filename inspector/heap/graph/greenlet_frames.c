#include "heap/graph/greenlet_frames.h"

#include "heap/instances.h"
#include "object/libraries/greenlet.h"

static bool add_frames(struct python *python, address_t address, greenlet_frame_list *frames)
{
    struct object object;
    struct greenlet greenlet;
    struct greenlet_walk walk = {0};
    if (!object_open(python, address, &object) || !greenlet_open(python, object, &greenlet))
        return false;
    for (size_t level = 0; greenlet_next_frame(python, &greenlet, &walk); level++) {
        if (!walk.frame.address)
            return true;
        if (!vector_push(frames, (struct greenlet_frame){walk.frame.address, address, level}))
            return false;
    }
    return false;
}

bool greenlet_frames_list(struct heap *heap, greenlet_frame_list *frames)
{
    CLEANUP(vector_free) address_list greenlets = {0};
    if (!instances_list_by_type(heap, is_greenlet_type, &greenlets) && !error_is_damage())
        return false;
    vector_for_each (greenlet, &greenlets) {
        if (!add_frames(heap->python, *greenlet, frames) && !heap_recover_object(heap))
            return false;
    }
    vector_sort_by(frames, address);
    return true;
}
