#include "heap/containing.h"

#include "heap/size.h"
#include "object/children.h"

struct search {
    address_t address;
    object_id *found;
    object_id current;
};

static bool check_range(struct block_visitor *visitor, address_t start, uint64_t size)
{
    const struct search *search = visitor->context;
    if (search->address - start < size)
        __atomic_store_n(search->found, search->current, __ATOMIC_RELAXED);
    return true;
}

static bool check_object(struct worker *worker, const struct heap_object *found, void *context)
{
    struct search search = *(const struct search *)context;
    struct block_visitor visitor = {check_range, &search};
    uint64_t size = 0;
    search.current = found->id;
    return (size_in_block(worker->python, found, &size) &&
            check_range(&visitor, found->object.address - found->profile->prefix, size) &&
            size_visit_blocks(worker, found, &visitor)) ||
           heap_recover_object(worker->heap);
}

bool containing_object_find(struct heap *heap, address_t address, object_id *id)
{
    *id = NO_OBJECT;
    return heap_visit_all(heap, "finding the owner", check_object,
                          &(struct search){address, id, NO_OBJECT});
}
