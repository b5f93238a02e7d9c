/* Finds the block before each damaged one, since an overrun writes towards higher addresses. */
#include "heap/audit/checks.h"
#include "heap/recognize.h"
#include "heap/size.h"

enum {
    WIDEST_GAP = 1024, /* a pool's header, and the slack at the end of the pool before */
};

static bool block_before(struct heap *heap, address_t address, struct block *block)
{
    address_t start =
        allocator_block_at(heap->python, &heap->map, address, block) ? block->start : address;
    for (uint64_t gap = WORD; gap <= WIDEST_GAP; gap += WORD) {
        if (allocator_block_at(heap->python, &heap->map, start - gap, block))
            return true;
    }
    return false;
}

/* An overrun may pass through several blocks, so it started before the first of them. */
static void find_neighbour(struct heap *heap, const struct address_map *damaged,
                           struct finding *finding)
{
    struct worker *worker = heap->workers;
    struct block block = {.start = finding->address};
    struct heap_object occupant;
    do {
        if (!block_before(heap, block.start, &block))
            return;
    } while (address_map_get(damaged, block.start));

    struct payload payload = payload_in_pool(heap->python, &block.pool, block.index);
    finding->neighbour = (struct neighbour){.block = block.start,
                                            .size = block.pool.block_size,
                                            .is_free = block_is_free(worker->python, &block)};
    if (payload.bytes && !finding->neighbour.is_free && recognize_payload(&payload) &&
        recognize_object(worker, payload, &occupant))
        finding->neighbour.object = occupant.object.address;
}

typedef VECTOR(struct neighbour *) neighbour_list;

struct claim {
    const neighbour_list *unowned;
    const struct address_map *starts;
    struct heap *heap;
    address_t owner;
};

static bool claim_block(struct block_visitor *visitor, address_t address, uint64_t size)
{
    const struct claim *claim = visitor->context;
    (void)size;
    if (!address_map_get(claim->starts, address))
        return true;
    pthread_mutex_lock(&claim->heap->lock);
    vector_for_each (item, claim->unowned) {
        struct neighbour *neighbour = *item;
        if (address - neighbour->block < neighbour->size) {
            neighbour->object = claim->owner;
            neighbour->is_buffer = true;
        }
    }
    pthread_mutex_unlock(&claim->heap->lock);
    return true;
}

static bool claim_blocks(struct worker *worker, const struct heap_object *found, void *context)
{
    struct claim claim = *(struct claim *)context;
    claim.owner = found->object.address;
    return size_visit_blocks(worker, found, &(struct block_visitor){claim_block, &claim}) ||
           heap_recover_object(worker->heap);
}

/* A buffer starts at its block, or after a short header such as the debug allocator's. */
static bool find_owners(struct heap *heap, const neighbour_list *unowned)
{
    CLEANUP(address_map_free) struct address_map starts = {0};
    vector_for_each (neighbour, unowned) {
        for (uint64_t at = 0; at < min_u64((*neighbour)->size, 6 * WORD); at += WORD) {
            if (!address_map_put(&starts, (*neighbour)->block + at, heap))
                return false;
        }
    }
    return !starts.count || heap_visit_all(heap, "finding owners", claim_blocks,
                                           &(struct claim){unowned, &starts, heap, 0});
}

bool neighbours_find(struct verify_context *verify)
{
    struct heap *heap = verify->heap;
    CLEANUP(address_map_free) struct address_map damaged = {0};
    CLEANUP(vector_free) neighbour_list unowned = {0};
    vector_for_each (finding, &verify->audit->findings) {
        struct block block;
        /* A wrong size alone leaves the start of the block intact. */
        if (finding->may_be_overwritten && finding->kind != FINDING_BAD_SIZE &&
            allocator_block_at(heap->python, &heap->map, finding->address, &block) &&
            !address_map_put(&damaged, block.start, finding))
            return false;
    }
    vector_for_each (finding, &verify->audit->findings) {
        struct neighbour *neighbour = &finding->neighbour;
        if (finding->may_be_overwritten && !finding->is_doubt)
            find_neighbour(heap, &damaged, finding);
        if (neighbour->block && !neighbour->object && !neighbour->is_free &&
            !vector_push(&unowned, neighbour))
            return false;
    }
    return find_owners(heap, &unowned);
}
