#include "heap/graph/referrers.h"

enum {
    SKETCH_BITS = 1024
};

/*
 * The tiles that one tile's references lead to, by their numbers modulo its bits. The first walk
 * draws these, so that later ones can leave out nearly every tile.
 */
struct sketch {
    uint64_t bits[SKETCH_BITS / 64];
};

static inline void sketch_add(struct sketch *sketch, address_t address)
{
    uint64_t bit = address / TILE_SIZE % SKETCH_BITS;
    sketch->bits[bit / 64] |= UINT64_C(1) << bit % 64;
}

/* A walk over the tiles that may refer to some objects. */
struct walk {
    struct sketch wanted;
    heap_visit *visit;
    void *context;
};

static bool walk_tile(struct worker *worker, size_t index, void *context)
{
    const struct walk *walk = context;
    uint64_t shared = 0;
    for (size_t i = 0; i < COUNT_OF(walk->wanted.bits); i++)
        shared |= walk->wanted.bits[i] & worker->heap->sketches[index].bits[i];
    return !shared || heap_visit_tile(worker, index, walk->visit, walk->context);
}

struct finder {
    _Alignas(CACHE_LINE) address_t wanted;
    address_t holder;
    referrer_list found;
    struct sketch sketch; /* of the tile at hand */
};

static bool consider(struct reference_visitor *visitor, const struct reference *reference)
{
    struct finder *finder = visitor->context;
    sketch_add(&finder->sketch, reference->target);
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

static bool search_and_sketch(struct worker *worker, size_t index, void *context)
{
    struct finder *finder = (struct finder *)context + worker->index;
    finder->sketch = (struct sketch){0};
    bool is_searched = heap_visit_tile(worker, index, search_holder, context);
    worker->heap->sketches[index] = finder->sketch;
    return is_searched;
}

static bool search(struct heap *heap, struct finder *finders)
{
    static const char stage[] = "finding referrers";
    size_t tile_count = heap->objects->tiles.count;
    struct walk walk = {.visit = search_holder, .context = finders};
    sketch_add(&walk.wanted, finders->wanted);
    if (heap->sketches)
        return heap_run(heap, stage, tile_count, walk_tile, &walk);
    heap->sketches = flat_array(tile_count, sizeof *heap->sketches);
    if (heap->sketches && heap_run(heap, stage, tile_count, search_and_sketch, finders))
        return true;
    free(heap->sketches);
    heap->sketches = NULL;
    return false;
}

int referrers_compare(const void *left, const void *right)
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
    address_t dict = 0;
    if (!heap_object_dict(worker, owner, &dict))
        return false;
    struct referrer *first = address_map_get(context, dict);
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
    struct walk walk = {.visit = claim_dict, .context = &dicts};
    vector_for_each (referrer, referrers) {
        if (referrer->reference.kind != REFERENCE_CHILD || referrer->child.via != VIA_KEY ||
            address_map_get(&dicts, referrer->holder))
            continue;
        sketch_add(&walk.wanted, referrer->holder);
        if (!address_map_put(&dicts, referrer->holder, referrer))
            return false;
    }
    if (dicts.count &&
        !heap_run(heap, "finding owners", heap->objects->tiles.count, walk_tile, &walk))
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
    vector_sort(referrers, referrers_compare);
    return true;
}

bool referrers_list(struct heap *heap, address_t object, referrer_list *referrers)
{
    struct finder finders[MAX_WORKERS];
    for (unsigned i = 0; i < MAX_WORKERS; i++)
        finders[i] = (struct finder){.wanted = object};
    bool listed = search(heap, finders) && gather(heap, finders, referrers);
    for (unsigned i = 0; i < MAX_WORKERS; i++)
        vector_free(&finders[i].found);
    if (!listed || !find_owners(heap, referrers))
        return false;
    vector_for_each (referrer, referrers)
        referrer->reference.child = &referrer->child;
    return true;
}
