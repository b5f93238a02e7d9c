#include "heap/search/search.h"

#include "heap/recognize.h"
#include "heap/size.h"
#include "object/children.h"

enum {
    LONGEST_HEADER = 64 /* the largest prefix and a header */
};

struct block_sum {
    struct search *search;
    uint64_t bytes;
    bool may_be_stale;
};

static bool add_block(struct block_visitor *visitor, address_t address, uint64_t size)
{
    struct block_sum *block_sum = visitor->context;
    struct worker *worker = block_sum->search->worker;
    struct heap_object lookalike;
    block_sum->bytes += size;
    if (size && address >> 32 < TILE_TABLES) {
        struct tile_cell *cell = object_set_make_cell(block_sum->search->owned_blocks, address);
        if (!cell)
            return false;
        cell->bits |= tile_bit_of(address);
    }
    if (!block_sum->may_be_stale)
        return true;
    struct payload start = {address, min_u64(align_up(size, 2 * WORD), LONGEST_HEADER), NULL};
    start.bytes = read_bytes(worker->python, address, start.size);
    return !start.bytes || !recognize_object(worker, start, &lookalike) ||
           vector_push(&block_sum->search->lookalikes, lookalike.object.address);
}

static bool count_opaque(struct worker *worker, const struct heap_object *found, uint64_t *bytes)
{
    address_t address = found->object.address;
    return object_set_add(worker->heap->opaque_objects, address, tile_bit_of(address)) &&
           (size_visit_tail(worker, found, &(struct block_visitor){size_add_block, bytes}) ||
            heap_recover_object(worker->heap));
}

bool search_count_parts(struct search *search, const struct heap_object *found, uint64_t size)
{
    struct worker *worker = search->worker;
    const struct profile *profile = found->profile;
    struct block_sum block_sum = {search, size, profile->blocks_may_be_stale};
    if (profile->has_blocks &&
        !size_visit_known_blocks(worker->python, found->object,
                                 &(struct block_visitor){add_block, &block_sum}) &&
        !heap_recover_object(worker->heap))
        return false;
    if (profile_is_opaque(profile) && !count_opaque(worker, found, &block_sum.bytes))
        return false;
    if (profile->is_namespace && !vector_push(&search->classes_and_modules, found->object.address))
        return false;
    if (profile->is_classic)
        return tally_add(&worker->profiles.census, &worker->python->arena,
                         class_address_of(worker->python, found), block_sum.bytes);
    profile->tally->count++;
    profile->tally->bytes += (int64_t)block_sum.bytes;
    return true;
}

bool search_add(struct search *search, const struct heap_object *found, uint64_t size)
{
    address_t address = found->object.address;
    return search_count(search, found, size) &&
           object_set_add(search->worker->heap->objects, address, tile_bit_of(address));
}

bool search_remove_lookalikes(struct search *search)
{
    struct worker *worker = search->worker->heap->workers;
    vector_for_each (address, &search->lookalikes) {
        struct heap_object found;
        struct tally *tally = NULL;
        uint64_t bytes = 0;
        if (!object_set_has(worker->heap->objects, *address))
            continue;
        if (!heap_object_open(worker, *address, &found) ||
            !size_of_object(worker, &found, &bytes) ||
            !(tally = tally_in(&worker->profiles.census, &worker->python->arena,
                               class_address_of(worker->python, &found))))
            return false;
        tally->count--;
        tally->bytes -= (int64_t)bytes;
        object_set_remove(worker->heap->objects, *address);
    }
    search->lookalikes.count = 0;
    return true;
}
