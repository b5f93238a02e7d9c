#include "heap/search/search.h"

#include "heap/graph/unknown_words.h"
#include "heap/search/recognize.h"
#include "heap/size.h"
#include "object/children.h"

enum {
    LONGEST_DISGUISE = 64 /* the largest prefix and a header */
};

struct weighing {
    struct search *search;
    uint64_t bytes;
    bool may_deceive;
};

static bool weigh_block(struct block_visitor *visitor, address_t address, uint64_t size)
{
    struct weighing *weighing = visitor->context;
    struct worker *worker = weighing->search->worker;
    struct heap_object impostor;
    weighing->bytes += size;
    /* A view in C may point at an array's data, which must count only once. */
    if (size > SMALL_BLOCK && !claims_reserve(&weighing->search->claims, address))
        return false;
    if (!weighing->may_deceive)
        return true;
    struct payload start = {address, min_u64(align_up(size, 2 * WORD), LONGEST_DISGUISE), NULL};
    start.bytes = read_bytes(worker->python, address, start.size);
    return !start.bytes || !recognize_object(worker, start, &impostor) ||
           vector_push(&weighing->search->impostors, impostor.object.address);
}

bool search_count_parts(struct search *search, const struct heap_object *found, uint64_t size)
{
    struct worker *worker = search->worker;
    const struct profile *profile = found->profile;
    struct weighing weighing = {search, size, profile->blocks_may_deceive};
    if (profile->has_blocks &&
        !size_visit_known_blocks(worker->python, found->object,
                                 &(struct block_visitor){weigh_block, &weighing}) &&
        !heap_survive_object(worker->heap))
        return false;
    if (profile_is_opaque(profile) && !claims_add_object(&search->claims, worker, found) &&
        !heap_survive_object(worker->heap))
        return false;
    if (profile->is_namespace && !vector_push(&search->classes_and_modules, found->object.address))
        return false;
    if (profile->is_classic)
        return tally_add(&worker->census, &worker->python->arena,
                         class_address_of(worker->python, found), weighing.bytes);
    profile->tally->count++;
    profile->tally->bytes += (int64_t)weighing.bytes;
    return true;
}

bool search_admit(struct search *search, const struct heap_object *found, uint64_t size)
{
    address_t address = found->object.address;
    return search_count(search, found, size) &&
           object_set_add(search->worker->heap->objects, address, tile_bit_of(address));
}

bool search_expel_impostors(struct search *search)
{
    struct worker *worker = search->worker->heap->workers;
    vector_for_each (address, &search->impostors) {
        struct heap_object found;
        struct tally *tally = NULL;
        uint64_t bytes = 0;
        if (!object_set_has(worker->heap->objects, *address))
            continue;
        if (!heap_object_open(worker, *address, &found) ||
            !size_of_object(worker, &found, &bytes) ||
            !(tally = tally_in(&worker->census, &worker->python->arena,
                               class_address_of(worker->python, &found))))
            return false;
        tally->count--;
        tally->bytes -= (int64_t)bytes;
        object_set_remove(worker->heap->objects, *address);
    }
    search->impostors.count = 0;
    return true;
}
