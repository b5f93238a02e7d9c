#include "heap/instances.h"

#include "heap/size.h"

struct roll_call {
    const struct address_map *classes;
    uint8_t *answers; /* a byte for each id, so that workers share none */
};

static bool call(struct worker *worker, const struct heap_object *found, void *context)
{
    const struct roll_call *roll = context;
    if (address_map_get(roll->classes, class_address_of(worker->python, found)))
        roll->answers[found->id] = true;
    return true;
}

bool instances_list(struct heap *heap, const struct address_map *classes, id_list *instances)
{
    size_t end = (size_t)heap->objects->count + 1;
    CLEANUP(free_pointer) uint8_t *answers = calloc(end, 1);
    if (!(answers || fail_no_memory()) ||
        !heap_visit_all(heap, "finding instances", call, &(struct roll_call){classes, answers}))
        return false;
    for (const uint8_t *at = answers; (at = memchr(at, true, end - (size_t)(at - answers))); at++) {
        if (!vector_push(instances, (object_id)(at - answers)))
            return false;
    }
    return true;
}
