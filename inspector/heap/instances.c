#include "heap/instances.h"

#include "heap/size.h"

struct instance_search {
    const struct address_map *classes;
    uint8_t *is_instance; /* a byte for each id, so that workers share none */
};

static bool mark_instance(struct worker *worker, const struct heap_object *found, void *context)
{
    const struct instance_search *search = context;
    if (address_map_get(search->classes, class_address_of(worker->python, found)))
        search->is_instance[found->id] = true;
    return true;
}

bool instances_list(struct heap *heap, const struct address_map *classes, id_list *instances)
{
    size_t end = (size_t)heap->objects->count + 1;
    CLEANUP(free_pointer) uint8_t *is_instance = sparse_array(heap->objects->count, 1);
    if (!is_instance || !heap_visit_all(heap, "finding instances", mark_instance,
                                        &(struct instance_search){classes, is_instance}))
        return false;
    for (const uint8_t *at = is_instance; (at = memchr(at, true, end - (size_t)(at - is_instance)));
         at++) {
        if (!vector_push(instances, (object_id)(at - is_instance)))
            return false;
    }
    return true;
}

bool instances_list_by_type(struct heap *heap, type_filter *is_wanted, address_list *instances)
{
    CLEANUP(address_map_free) struct address_map classes = {0};
    CLEANUP(vector_free) id_list ids = {0};
    vector_for_each (tally, &heap->census) {
        const struct type *type = type_at(heap->python, tally->class);
        if (type ? is_wanted(heap->python, type) && !address_map_put(&classes, tally->class, heap)
                 : !error_is_damage())
            return false;
    }
    if (classes.count && !instances_list(heap, &classes, &ids))
        return false;
    vector_for_each (id, &ids) {
        if (!vector_push(instances, object_set_address(heap->objects, *id)))
            return false;
    }
    return heap->damage.code != ERROR_MISSING || fail_again(&heap->damage);
}
