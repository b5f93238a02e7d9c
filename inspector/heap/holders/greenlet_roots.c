#include "heap/holders/greenlet_roots.h"

#include "heap/graph/greenlet_frames.h"
#include "object/string.h"
#include "runtime/locals.h"

struct listing {
    struct python *python;
    root_list *roots;
    address_t greenlet;
    size_t level;
    address_t globals;
};

static bool add_variable(struct child_visitor *visitor, const struct child *child)
{
    const struct listing *listing = visitor->context;
    struct root root = {ROOT_LOCAL, child->object, .globals = listing->globals};
    if (child->via != VIA_LOCAL || child->object == listing->greenlet)
        return true;
    SCOPED_TEXT(name);
    locals_format_task(&name, listing->greenlet, NULL, listing->level);
    return string_append(listing->python, child->key, &name) &&
           root_name_local(&root, &name, &listing->python->arena) &&
           vector_push(listing->roots, root);
}

static bool add_frame(struct python *python, const struct greenlet_frame *place, root_list *roots)
{
    struct frame frame;
    if (!frame_open(python, place->address, &frame))
        return false;
    struct listing listing = {python, roots, place->greenlet, place->level, frame.globals};
    return frame_visit_references(
        python, &frame, &(struct child_visitor){.visit = add_variable, .context = &listing});
}

/* The outermost variable that has an object is the program's own name for it. */
static int compare_frames(const void *first, const void *second)
{
    const struct greenlet_frame *one = first;
    const struct greenlet_frame *other = second;
    return one->greenlet == other->greenlet ? compare_u64(other->level, one->level)
                                            : compare_u64(one->greenlet, other->greenlet);
}

bool greenlet_roots_list(struct heap *heap, root_list *roots)
{
    CLEANUP(vector_free) greenlet_frame_list frames = {0};
    if (!greenlet_frames_list(heap, &frames))
        return false;
    vector_sort(&frames, compare_frames);
    vector_for_each (frame, &frames) {
        if (!add_frame(heap->python, frame, roots) && !heap_recover_object(heap))
            return false;
    }
    return true;
}
