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

/* At any other time, each thread that has a main greenlet runs exactly one greenlet. */
bool greenlet_switch_find(struct heap *heap, bool *is_switching)
{
    CLEANUP(vector_free) address_list greenlets = {0};
    size_t threads = 0;
    size_t running = 0;
    if (!instances_list_by_type(heap, is_greenlet_type, &greenlets) && !error_is_damage())
        return false;
    vector_for_each (address, &greenlets) {
        struct object object;
        struct greenlet greenlet = {0};
        if (!(object_open(heap->python, *address, &object) &&
              greenlet_open(heap->python, object, &greenlet)) &&
            !heap_recover_object(heap))
            return false;
        threads += greenlet.is_main && greenlet.state != GREENLET_DEAD;
        running += greenlet.state == GREENLET_RUNNING;
    }
    *is_switching = running < threads;
    return true;
}
