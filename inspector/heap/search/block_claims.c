/*
 * A word that was never set may hold a stale pointer to another object's block. The true pointer is
 * told from it by how the same field behaves in the other instances of its type.
 */
#include "heap/search/block_claims.h"

#include "heap/search/evidence.h"
#include "heap/unknown_words.h"

struct field_record {
    uint64_t filled; /* words that are not 0, and do not point into their own struct */
    uint64_t sole;   /* filled words that lead to a block which nothing else claims */
};

/* An object, or one of its blocks. */
struct claimant {
    struct claims *claims;
    address_t owner;
    address_t start;
    uint64_t size; /* any items past this count as one field */
    uint64_t path_hash;
    unsigned depth;
};

/* A C type may ask for one block for an instance and its data, and point from one to the other. */
static uint64_t size_of_tail(const struct claimant *claimant, struct payload payload,
                             const struct heap_object *occupant, address_t address)
{
    address_t end = payload.start + payload.size;
    bool is_tail = occupant->object.address == claimant->start && occupant->profile->fixed_size &&
                   address >= payload.start + occupant->profile->fixed_size && address < end;
    return is_tail && end - address > ROUNDING_SLACK ? end - address : 0;
}

/* Returns the size of the block at the address; 0 unless it is in use and holds no object. */
static uint64_t size_of_plain_block(struct worker *worker, const struct claimant *claimant,
                                    address_t address)
{
    const struct allocator_map *map = &worker->heap->map;
    struct block block;
    struct heap_object object;
    if (address % WORD || !allocator_block_at(worker->python, map, address, &block))
        return 0;
    struct payload payload = payload_in_pool(worker->python, &block.pool, block.index);
    if (!payload.bytes)
        return 0;
    if (recognize_payload(&payload) && recognize_object(worker, payload, &object))
        return size_of_tail(claimant, payload, &object, address);
    return payload.start != address || block_is_free(worker->python, &block) ? 0 : payload.size;
}

static bool claim_word(struct word_visitor *visitor, address_t location, uint64_t word)
{
    const struct claimant *claimant = visitor->context;
    struct claims *claims = claimant->claims;
    if (word - claimant->start < claimant->size)
        return true;
    uint64_t field =
        hash_mix(claimant->path_hash, min_u64(location - claimant->start, claimant->size));
    struct field_record *record = address_map_get(&claims->fields, field);
    if (!record && !((record = arena_alloc(&visitor->worker->python->arena, 1, sizeof *record)) &&
                     address_map_put(&claims->fields, field, record)))
        return false;
    record->filled++;
    struct claim claim = {
        .block = {word, size_of_plain_block(visitor->worker, claimant, word), claimant->owner,
                  location},
        .parent = claimant->start,
        .depth = claimant->depth,
        .field = field,
    };
    return !claim.block.size || vector_push(&claims->all, claim);
}

bool claims_add_object(struct claims *claims, struct worker *worker,
                       const struct heap_object *found)
{
    struct object object = found->object;
    struct claimant claimant = {claims,
                                object.address,
                                object.address,
                                object.type->basicsize,
                                hash_mix(0, object.type->address),
                                0};
    return unknown_words_visit(found, &(struct word_visitor){claim_word, worker, &claimant});
}

bool claims_reserve(struct claims *claims, address_t block)
{
    return vector_push(&claims->all, (struct claim){.block.start = block, .confidence = INFINITY});
}

bool claims_merge(struct claims *claims, const struct claims *other)
{
    for (size_t i = 0; i < other->fields.capacity; i++) {
        struct address_map_entry entry = other->fields.entries[i];
        const struct field_record *added = entry.value;
        struct field_record *record = added ? address_map_get(&claims->fields, entry.key) : NULL;
        if (record)
            record->filled += added->filled;
        else if (added && !address_map_put(&claims->fields, entry.key, entry.value))
            return false;
    }
    vector_for_each (claim, &other->all) {
        if (!vector_push(&claims->all, *claim))
            return false;
    }
    return true;
}

/* Returns the position after the last claim on the same block. */
static struct claim *next_block_claim(const struct claims *claims, struct claim *claim)
{
    address_t start = claim->block.start;
    while (claim < claims->all.items + claims->all.count && claim->block.start == start)
        claim++;
    return claim;
}

/* Gives the new claims their confidence. For a rarely seen field it is about one half. */
static void rate(struct claims *claims)
{
    vector_for_each (claim, &claims->all) {
        bool is_first = claim == claims->all.items || claim[-1].block.start != claim->block.start;
        if (!claim->confidence && is_first && next_block_claim(claims, claim) == claim + 1) {
            struct field_record *record = address_map_get(&claims->fields, claim->field);
            record->sole++;
        }
    }
    vector_for_each (claim, &claims->all) {
        const struct field_record *record = address_map_get(&claims->fields, claim->field);
        if (!claim->confidence)
            claim->confidence = (double)(record->sole + 1) / (double)(record->filled + 1);
    }
}

static bool is_stronger(const struct claim *claim, const struct claim *other)
{
    bool is_nearer = claim->depth < other->depth;
    if (claim->block.owner == other->block.owner && claim->depth != other->depth)
        return is_nearer;
    return claim->confidence == other->confidence ? is_nearer
                                                  : claim->confidence > other->confidence;
}

/* Returns the strongest claim; NULL if two objects have equal claims, as on a shared block. */
static const struct claim *find_winner(const struct claim *first, const struct claim *end)
{
    const struct claim *best = first;
    for (const struct claim *claim = first; claim < end; claim++)
        best = is_stronger(claim, best) ? claim : best;
    for (const struct claim *claim = first; claim < end; claim++) {
        if (claim->block.owner != best->block.owner && !is_stronger(best, claim))
            return NULL;
    }
    return best;
}

typedef VECTOR(struct claim) claim_list;

static bool decide(struct claims *claims, const struct heap *heap, claim_list *winners)
{
    winners->count = 0;
    vector_sort_by_two(&claims->all, block.start, block.location);
    rate(claims);
    for (size_t i = 0; i < claims->all.count;) {
        const struct claim *end = next_block_claim(claims, &claims->all.items[i]);
        const struct claim *winner = find_winner(&claims->all.items[i], end);
        if (winner && object_set_has(heap->objects, winner->block.owner) &&
            !vector_push(winners, *winner))
            return false;
        i = (size_t)(end - claims->all.items);
    }
    return true;
}

/* Whether the claim's owner lost one of the blocks that lead to it in a later round. */
static bool is_orphan(const claim_list *winners, const struct claim *claim)
{
    while (claim->depth) {
        const struct claim *parent = vector_last_at_most(winners, block.start, claim->parent);
        if (!parent || parent->block.start != claim->parent || parent->depth != claim->depth - 1 ||
            parent->block.owner != claim->block.owner)
            return true;
        claim = parent;
    }
    return false;
}

static bool claim_within(struct claims *claims, struct worker *worker, const struct claim *outer)
{
    struct inferred_block block = outer->block;
    struct claimant claimant = {claims,     block.owner,  block.start,
                                block.size, outer->field, outer->depth + 1};
    struct heap_object owner;
    if (block.size > SMALL_BLOCK)
        return true;
    return heap_object_open(worker, block.owner, &owner) &&
           (claimant.depth == inferred_levels(owner.object) ||
            words_visit(block.start, block.size / WORD,
                        &(struct word_visitor){claim_word, worker, &claimant}));
}

bool claims_resolve(struct claims *claims, struct heap *heap)
{
    CLEANUP(vector_free) claim_list winners = {0};
    size_t decided = 0;
    for (unsigned depth = 0; claims->all.count > decided; depth++) {
        decided = claims->all.count;
        if (!decide(claims, heap, &winners))
            return false;
        vector_for_each (winner, &winners) {
            if (winner->depth == depth && !claim_within(claims, heap->workers, winner))
                return false;
        }
    }
    vector_for_each (winner, &winners) {
        if (!is_orphan(&winners, winner) && !vector_push(&heap->inferred_blocks, winner->block))
            return false;
    }
    return true;
}

void claims_free(struct claims *claims)
{
    vector_free(&claims->all);
    address_map_free(&claims->fields);
}
