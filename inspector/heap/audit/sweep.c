/* Counts the references to each object. It needs no graph, since it keeps no edge. */
#include "heap/audit/checks.h"
#include "object/children.h"

enum {
    MAX_STRAYS = 1 << 20 /* for each worker */
};

#define ENDLESS_COUNT INT32_MAX

/* Each worker counts in bytes of its own, so that none waits for another over a popular object. */
struct share {
    _Alignas(CACHE_LINE) struct verify_context *verify;
    const struct object_set *objects;
    uint8_t *counts; /* by id */
    id_list carries; /* an id for each time that its byte ran over */
    struct address_map strays;
    struct recent_pools recent;
    struct text fault; /* in the size of the object at hand */
    bool has_too_many_strays;
};

static bool count_reference(struct reference_visitor *visitor, const struct reference *reference)
{
    struct share *share = visitor->context;
    if (!reference_is_counted(reference))
        return true;
    object_id id = object_set_id(share->objects, reference->target);
    if (id)
        return ++share->counts[id] || vector_push(&share->carries, id);
    share->has_too_many_strays = share->strays.count == MAX_STRAYS;
    return share->has_too_many_strays || address_map_put(&share->strays, reference->target, share);
}

static bool check_size(struct share *share, struct worker *worker, const struct heap_object *found)
{
    if (!sizes_examine(worker, found, &share->recent, &share->fault))
        return false;
    if (!share->fault.length)
        return true;
    struct finding finding = {
        .kind = FINDING_BAD_SIZE,
        .address = found->object.address,
        .is_doubt =
            pointer_set_has_object(&share->verify->thread_pointers.running, worker, found->object),
        .may_be_overwritten = true,
    };
    return verify_add_finding(share->verify, finding, "%s", text_string(&share->fault));
}

static bool sweep_object(struct worker *worker, const struct heap_object *found, void *context)
{
    struct share *share = (struct share *)context + worker->index;
    struct verify_context *verify = share->verify;
    const struct type *type = found->object.type;
    struct refcount refcount = refcount_of(worker->python, (struct view){.bytes = found->header});
    verify->balance[found->id] =
        refcount.immortal || refcount.deferred || refcount.count > ENDLESS_COUNT
            ? ENDLESS_COUNT
            : (int32_t)refcount.count;
    share->fault.length = 0;
    return check_size(share, worker, found) &&
           (!type->prefix.gc_head || collector_check(verify, worker, found)) &&
           (type->kind_id != KIND_TYPE || types_check(verify, worker, found->object.address)) &&
           (!profile_has_references(found->profile) || share->fault.length ||
            is_frozen_tuple(found->object, refcount) ||
            references_visit(found,
                             &(struct reference_visitor){count_reference, worker, share, false}));
}

static void subtract(int32_t *balance, int32_t count)
{
    if (*balance != ENDLESS_COUNT && *balance > INT32_MIN / 2)
        *balance -= count;
}

static bool settle(struct verify_context *verify, const struct share *share,
                   struct address_map *seen)
{
    for (object_id id = 1; id <= share->objects->count; id++)
        subtract(&verify->balance[id], share->counts[id]);
    vector_for_each (id, &share->carries)
        subtract(&verify->balance[*id], UINT8_MAX + 1);
    for (size_t i = 0; i < share->strays.capacity; i++) {
        const struct address_map_entry *entry = &share->strays.entries[i];
        if (entry->value && !address_map_get(seen, entry->key) &&
            !(address_map_put(seen, entry->key, verify) &&
              vector_push(&verify->strays, entry->key)))
            return false;
    }
    if (!share->has_too_many_strays)
        return true;
    error_set(ERROR_CORRUPT, 0,
              "more than %d references lead to no object, and the rest were "
              "not examined",
              MAX_STRAYS);
    return heap_survive(verify->heap);
}

bool sweep_objects(struct verify_context *verify)
{
    struct heap *heap = verify->heap;
    struct share shares[MAX_WORKERS] = {0};
    CLEANUP(address_map_free) struct address_map seen = {0};
    bool going = (verify->balance = flat_array(heap->objects->count, sizeof *verify->balance));
    for (unsigned i = 0; going && i < heap->worker_count; i++) {
        shares[i].verify = verify;
        shares[i].objects = heap->objects;
        going = (shares[i].counts = flat_array(heap->objects->count, sizeof *shares[i].counts));
    }
    going = going && heap_visit_all(heap, "checking objects", sweep_object, shares);
    for (unsigned i = 0; i < heap->worker_count; i++) {
        going = going && settle(verify, &shares[i], &seen);
        free(shares[i].counts);
        text_free(&shares[i].fault);
        vector_free(&shares[i].carries);
        address_map_free(&shares[i].strays);
    }
    return going;
}
