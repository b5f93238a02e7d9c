#include "heap/graph/referrers.h"

#include "heap/native/create.h"
#include "heap/native/owners.h"

enum {
    FILTER_BITS = 1024,
    BATCH_SIZE = 1 << 17, /* referrers whose dicts' owners one walk over the heap looks for */
};

typedef VECTOR(struct referrer) referrer_list;

/*
 * A Bloom filter of the tiles that one tile's references lead to. The first walk fills the filters,
 * so that later walks can skip nearly every tile.
 */
struct tile_filter {
    uint64_t bits[FILTER_BITS / 64];
};

static inline void filter_add(struct tile_filter *tile_filter, address_t address)
{
    uint64_t bit = address / TILE_SIZE % FILTER_BITS;
    tile_filter->bits[bit / 64] |= UINT64_C(1) << bit % 64;
}

/* A walk over the tiles that may refer to some objects. */
struct walk {
    struct tile_filter wanted;
    heap_job *job;
    void *context;
};

static bool walk_tile(struct worker *worker, size_t index, void *context)
{
    const struct walk *walk = context;
    uint64_t shared = 0;
    for (size_t i = 0; i < COUNT_OF(walk->wanted.bits); i++)
        shared |= walk->wanted.bits[i] & worker->heap->tile_filters[index].bits[i];
    return !shared || walk->job(worker, index, walk->context);
}

/* A dict whose values lie in its instance repeats the instance's references. */
static bool is_repeated(const struct reference *reference)
{
    return reference->child && reference->child->via == VIA_KEY && reference->child->is_borrowed;
}

/* The counts of a worker. */
struct finder {
    _Alignas(CACHE_LINE) const struct referrers *referrers;
    address_t wanted;
    uint64_t exact;
    uint64_t borrowed;
    uint64_t inferred;
    struct tile_filter tile_filter; /* of the current tile */
};

static bool consider(struct reference_visitor *visitor, const struct reference *reference)
{
    struct finder *finder = visitor->context;
    filter_add(&finder->tile_filter, reference->target);
    if (reference->target != finder->wanted || is_repeated(reference))
        return true;
    if (reference->kind == REFERENCE_INFERRED)
        finder->inferred++;
    else if (reference->child && reference->child->is_borrowed)
        finder->borrowed++;
    else
        finder->exact++;
    return true;
}

static bool search_holder(struct worker *worker, const struct heap_object *holder, void *context)
{
    struct finder *finder = context;
    return !profile_has_references(holder->profile) ||
           references_visit(holder, &(struct reference_visitor){consider, worker, finder, false});
}

static bool search_tile(struct worker *worker, size_t index, void *context)
{
    struct finder *finder = (struct finder *)context + worker->index;
    uint64_t before = finder->exact + finder->borrowed + finder->inferred;
    bool is_searched = heap_visit_tile(worker, index, search_holder, finder);
    finder->referrers->tile_has_any[index] =
        finder->exact + finder->borrowed + finder->inferred > before;
    return is_searched;
}

static bool search_and_filter(struct worker *worker, size_t index, void *context)
{
    struct finder *finder = (struct finder *)context + worker->index;
    finder->tile_filter = (struct tile_filter){0};
    bool is_searched = search_tile(worker, index, context);
    worker->heap->tile_filters[index] = finder->tile_filter;
    return is_searched;
}

static bool search(struct heap *heap, struct finder *finders)
{
    static const char stage[] = "finding referrers";
    size_t tile_count = heap->objects->tiles.count;
    struct walk walk = {.job = search_tile, .context = finders};
    filter_add(&walk.wanted, finders->wanted);
    if (heap->tile_filters)
        return heap_run(heap, stage, tile_count, walk_tile, &walk);
    heap->tile_filters = flat_array(tile_count, sizeof *heap->tile_filters);
    if (heap->tile_filters && heap_run(heap, stage, tile_count, search_and_filter, finders))
        return true;
    free(heap->tile_filters);
    heap->tile_filters = NULL;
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

static bool claim_dicts(struct worker *worker, size_t index, void *context)
{
    return heap_visit_tile(worker, index, claim_dict, context);
}

static bool find_owners(struct heap *heap, referrer_list *referrers)
{
    CLEANUP(address_map_free) struct address_map dicts = {0};
    struct walk walk = {.job = claim_dicts, .context = &dicts};
    vector_for_each (referrer, referrers) {
        if (referrer->reference.kind != REFERENCE_CHILD || referrer->child.via != VIA_KEY ||
            address_map_get(&dicts, referrer->holder))
            continue;
        filter_add(&walk.wanted, referrer->holder);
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

/* Returns the word of the block's owner from which the path to the block starts. */
static address_t find_first_word(const struct native *native, object_id block)
{
    while (native_is_block(native, native_block(native, block)->parent))
        block = native_block(native, block)->parent;
    object_id owner = native_block(native, block)->owner;
    native_for_each_pointer(pointer, native, owner)
    {
        if (pointer->target == block && pointer->is_edge)
            return pointer->location;
    }
    return 0;
}

static bool list_through_blocks(const struct native *native, struct referrers *referrers)
{
    const struct object_set *objects = referrers->heap->objects;
    object_id id = object_set_id(objects, referrers->object);
    vector_for_each (pointer, &native->pointers) {
        if (pointer->target != id || !pointer->is_edge)
            continue;
        struct referrer referrer = {
            object_set_address(objects, native_block(native, pointer->holder)->owner),
            .reference = {REFERENCE_INFERRED, referrers->object, pointer->location,
                          .block_location = find_first_word(native, pointer->holder)}};
        if (!vector_push(&referrers->through_blocks, referrer))
            return false;
    }
    return true;
}

static bool search_blocks(struct referrers *referrers)
{
    struct native *native = native_create(referrers->heap);
    bool is_searched =
        native && native_find_owners(native, NULL) && list_through_blocks(native, referrers);
    native_destroy(native);
    referrers->count += referrers->through_blocks.count;
    return is_searched;
}

bool referrers_find(struct heap *heap, address_t object, struct referrers *referrers)
{
    struct view header;
    struct finder finders[MAX_WORKERS];
    struct finder total = {0};
    *referrers = (struct referrers){.heap = heap, .object = object};
    for (unsigned i = 0; i < MAX_WORKERS; i++)
        finders[i] = (struct finder){.referrers = referrers, .wanted = object};
    referrers->tile_has_any = sparse_array(heap->objects->tiles.count, sizeof(bool));
    if (!referrers->tile_has_any || !search(heap, finders) ||
        !read_view(heap->python, object, heap->python->layout->object.shape, &header))
        return false;
    for (unsigned i = 0; i < MAX_WORKERS; i++) {
        total.exact += finders[i].exact;
        total.borrowed += finders[i].borrowed;
        total.inferred += finders[i].inferred;
    }
    referrers->has_inferred = (int64_t)total.exact < refcount_of(heap->python, header).count;
    referrers->borrowed_count = total.borrowed;
    referrers->count =
        total.exact + total.borrowed + (referrers->has_inferred ? total.inferred : 0);
    return !referrers->has_inferred || search_blocks(referrers);
}

void referrers_free(struct referrers *referrers)
{
    free(referrers->tile_has_any);
    vector_free(&referrers->through_blocks);
}

/* The second walk, over the tiles that hold referrers. */
struct listing {
    const struct referrers *referrers;
    referrer_visit *visit;
    void *context;
    uint64_t left;
    address_t holder;
    referrer_list batch;
    bool is_done; /* the walk ended because it had reached the limit */
};

static bool visit_batch(struct listing *listing)
{
    if (!find_owners(listing->referrers->heap, &listing->batch))
        return false;
    vector_for_each (referrer, &listing->batch) {
        referrer->reference.child = &referrer->child;
        if (!listing->visit(listing->context, referrer))
            return false;
    }
    listing->batch.count = 0;
    return true;
}

static bool list_reference(struct reference_visitor *visitor, const struct reference *reference)
{
    struct listing *listing = visitor->context;
    if (reference->target != listing->referrers->object || is_repeated(reference) ||
        (reference->kind == REFERENCE_INFERRED && !listing->referrers->has_inferred))
        return true;
    struct child child = reference->child ? *reference->child : (struct child){0};
    if ((listing->batch.count == BATCH_SIZE && !visit_batch(listing)) ||
        !vector_push(&listing->batch, (struct referrer){listing->holder, 0, *reference, child}))
        return false;
    listing->is_done = --listing->left == 0;
    return !listing->is_done;
}

static bool list_holder(struct worker *worker, const struct heap_object *holder, void *context)
{
    struct listing *listing = context;
    listing->holder = holder->object.address;
    return !profile_has_references(holder->profile) ||
           references_visit(holder,
                            &(struct reference_visitor){list_reference, worker, listing, false});
}

bool referrers_visit(const struct referrers *referrers, uint64_t limit, referrer_visit *visit,
                     void *context)
{
    struct heap *heap = referrers->heap;
    struct listing listing = {referrers, visit, context, .left = min_u64(limit, referrers->count)};
    bool is_listed = true;
    for (size_t i = 0; i < heap->objects->tiles.count && listing.left && is_listed; i++)
        is_listed = !referrers->tile_has_any[i] ||
                    heap_visit_tile(heap->workers, i, list_holder, &listing) || listing.is_done;
    for (size_t i = 0; i < referrers->through_blocks.count && i < listing.left && is_listed; i++)
        is_listed = vector_push(&listing.batch, referrers->through_blocks.items[i]);
    is_listed = is_listed && visit_batch(&listing);
    vector_free(&listing.batch);
    return is_listed;
}
