#include "heap/graph/referrers.h"

#include "object/instance.h"
#include "object/kind.h"

struct finder {
    _Alignas(CACHE_LINE) address_t wanted;
    address_t holder;
    referrer_list found;
};

static bool consider(struct reference_visitor *visitor, const struct reference *reference)
{
    struct finder *finder = visitor->context;
    return reference->target != finder->wanted ||
           vector_push(&finder->found,
                       (struct referrer){finder->holder, 0, *reference,
                                         reference->child ? *reference->child : (struct child){0}});
}

static bool search_holder(struct worker *worker, const struct heap_object *holder, void *context)
{
    struct finder *finder = (struct finder *)context + worker->index;
    finder->holder = holder->object.address;
    return !profile_has_references(holder->profile) ||
           references_visit(holder, &(struct reference_visitor){consider, worker, finder, false});
}

static int compare_referrers(const void *left, const void *right)
{
    const struct referrer *first = left;
    const struct referrer *second = right;
    if (first->holder != second->holder)
        return compare_u64(first->holder, second->holder);
    return compare_u64(first->reference.location, second->reference.location);
}

/* Of several objects that share a __dict__, the lowest wins, whichever worker comes first. */
static bool claim_dict(struct worker *worker, const struct heap_object *owner, void *context)
{
    const struct type *type = owner->object.type;
    struct dict_place place;
    if (!type->dictoffset && !type->has_managed_dict && !worker->python->features.python2)
        return true;
    if (!instance_dict_place(worker->python, owner->object, &place))
        return heap_survive_object(worker->heap);
    struct referrer *first = place.dict ? address_map_get(context, place.dict) : NULL;
    if (!first)
        return true;
    pthread_mutex_lock(&worker->heap->lock);
    if (!first->owner || owner->object.address < first->owner)
        first->owner = owner->object.address;
    pthread_mutex_unlock(&worker->heap->lock);
    return true;
}

static bool find_owners(struct heap *heap, referrer_list *referrers)
{
    CLEANUP(address_map_free) struct address_map dicts = {0};
    vector_for_each (referrer, referrers) {
        bool may_be_attribute =
            referrer->reference.kind == REFERENCE_CHILD && referrer->child.via == VIA_KEY;
        if (may_be_attribute && !address_map_get(&dicts, referrer->holder) &&
            !address_map_put(&dicts, referrer->holder, referrer))
            return false;
    }
    if (dicts.count && !heap_visit_all(heap, "finding owners", claim_dict, &dicts))
        return false;
    vector_for_each (referrer, referrers) {
        const struct referrer *first = address_map_get(&dicts, referrer->holder);
        referrer->owner = first ? first->owner : 0;
    }
    return true;
}

/* A dict whose values lie in its instance repeats what the instance says. */
static bool is_worth_showing(const struct referrer *referrer, bool is_explained)
{
    if (referrer->reference.kind == REFERENCE_INFERRED)
        return !is_explained;
    return !(referrer->child.via == VIA_KEY && referrer->child.is_borrowed);
}

static bool gather(struct heap *heap, const struct finder *finders, referrer_list *referrers)
{
    struct view header;
    int64_t exact = 0;
    if (!read_view(heap->python, finders->wanted, heap->python->layout->object.shape, &header))
        return false;
    for (unsigned i = 0; i < heap->worker_count; i++) {
        vector_for_each (found, &finders[i].found)
            exact += found->reference.kind != REFERENCE_INFERRED && !found->child.is_borrowed;
    }
    bool is_explained = exact >= refcount_of(heap->python, header).count;
    for (unsigned i = 0; i < heap->worker_count; i++) {
        vector_for_each (found, &finders[i].found) {
            if (is_worth_showing(found, is_explained) && !vector_push(referrers, *found))
                return false;
        }
    }
    vector_sort(referrers, compare_referrers);
    return true;
}

bool referrers_list(struct heap *heap, address_t object, referrer_list *referrers)
{
    struct finder finders[MAX_WORKERS];
    for (unsigned i = 0; i < MAX_WORKERS; i++)
        finders[i] = (struct finder){.wanted = object};
    bool listed = heap_visit_all(heap, "finding referrers", search_holder, finders) &&
                  gather(heap, finders, referrers);
    for (unsigned i = 0; i < MAX_WORKERS; i++)
        vector_free(&finders[i].found);
    if (!listed || !find_owners(heap, referrers))
        return false;
    vector_for_each (referrer, referrers)
        referrer->reference.child = &referrer->child;
    return true;
}
