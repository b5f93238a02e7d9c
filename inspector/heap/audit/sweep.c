/* Checks each object and counts the references to it, without building a graph. */
#include "heap/audit/checks.h"

enum {
    MAX_UNINDEXED = 1 << 20 /* for each worker */
};

#define IMMORTAL_COUNT INT32_MAX

/* Each worker counts in bytes of its own, so that none waits for another over a popular object. */
struct counter {
    _Alignas(CACHE_LINE) struct verify_context *verify;
    const struct object_set *objects;
    uint8_t *counts; /* by id */
    id_list carries; /* an id for each overflow of its byte */
    struct address_map unindexed;
    struct recent_pools recent;
    struct text fault; /* in the size of the current object */
    bool has_too_many;
};

static bool count_reference(struct reference_visitor *visitor, const struct reference *reference)
{
    struct counter *counter = visitor->context;
    if (!reference_is_counted(reference))
        return true;
    object_id id = object_set_id(counter->objects, reference->target);
    if (id)
        return ++counter->counts[id] || vector_push(&counter->carries, id);
    counter->has_too_many = counter->unindexed.count == MAX_UNINDEXED;
    return counter->has_too_many ||
           address_map_put(&counter->unindexed, reference->target, counter);
}

static bool check_size(struct counter *counter, struct worker *worker,
                       const struct heap_object *found)
{
    if (!sizes_examine(worker, found, &counter->recent, &counter->fault))
        return false;
    if (!counter->fault.length)
        return true;
    struct finding finding = {
        .kind = FINDING_BAD_SIZE,
        .address = found->object.address,
        .is_doubt = pointer_set_has_object(&counter->verify->thread_pointers.running, worker,
                                           found->object),
        .may_be_overwritten = true,
    };
    return verify_add_finding(counter->verify, finding, "%s", text_string(&counter->fault));
}

static bool sweep_object(struct worker *worker, const struct heap_object *found, void *context)
{
    struct counter *counter = (struct counter *)context + worker->index;
    struct verify_context *verify = counter->verify;
    const struct type *type = found->object.type;
    struct refcount refcount = heap_refcount(worker->python, found);
    verify->balance[found->id] =
        refcount.immortal || refcount.deferred || refcount.count > IMMORTAL_COUNT
            ? IMMORTAL_COUNT
            : (int32_t)refcount.count;
    counter->fault.length = 0;
    return check_size(counter, worker, found) &&
           (!type->prefix.gc_head || collector_check(verify, worker, found)) &&
           (type->kind_id != KIND_TYPE || types_check(verify, worker, found->object.address)) &&
           (!profile_has_references(found->profile) || counter->fault.length ||
            is_frozen_tuple(found->object, refcount) ||
            references_visit(found,
                             &(struct reference_visitor){count_reference, worker, counter, false}));
}

static void subtract(int32_t *balance, int32_t count)
{
    if (*balance != IMMORTAL_COUNT && *balance > INT32_MIN / 2)
        *balance -= count;
}

static bool merge_counts(struct verify_context *verify, const struct counter *counter,
                         struct address_map *seen)
{
    for (object_id id = 1; id <= counter->objects->count; id++)
        subtract(&verify->balance[id], counter->counts[id]);
    vector_for_each (id, &counter->carries)
        subtract(&verify->balance[*id], UINT8_MAX + 1);
    for (size_t i = 0; i < counter->unindexed.capacity; i++) {
        const struct address_map_entry *entry = &counter->unindexed.entries[i];
        if (entry->value && !address_map_get(seen, entry->key) &&
            !(address_map_put(seen, entry->key, verify) &&
              vector_push(&verify->unindexed, entry->key)))
            return false;
    }
    if (!counter->has_too_many)
        return true;
    error_set(ERROR_CORRUPT, 0,
              "more than %d references lead to no object, and the rest were "
              "not examined",
              MAX_UNINDEXED);
    return heap_recover(verify->heap);
}

bool sweep_objects(struct verify_context *verify)
{
    struct heap *heap = verify->heap;
    struct counter counters[MAX_WORKERS] = {0};
    CLEANUP(address_map_free) struct address_map seen = {0};
    bool ok = (verify->balance = flat_array(heap->objects->count, sizeof *verify->balance));
    for (unsigned i = 0; ok && i < heap->worker_count; i++) {
        counters[i].verify = verify;
        counters[i].objects = heap->objects;
        ok = (counters[i].counts = flat_array(heap->objects->count, sizeof *counters[i].counts));
    }
    ok = ok && heap_visit_all(heap, "checking objects", sweep_object, counters);
    for (unsigned i = 0; i < heap->worker_count; i++) {
        ok = ok && merge_counts(verify, &counters[i], &seen);
        free(counters[i].counts);
        text_free(&counters[i].fault);
        vector_free(&counters[i].carries);
        address_map_free(&counters[i].unindexed);
    }
    return ok;
}
