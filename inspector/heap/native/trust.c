#include "heap/native/trust.h"

#include "heap/native/pointer_scan.h"

enum {
    LONGEST_PREFIX = 16,  /* a size or a shared_ptr's counts may precede what a pointer is for */
    DEEPEST_MEMBER = 256, /* an aligned buffer or a list's link lies no deeper in its block */
    COMMON_SUPPORT = 4,   /* blocks, from which a pattern is no coincidence */
    START_WEIGHT = 32,
    PREFIX_WEIGHT = 16,
    OUTVOTING_RATIO = 8,
};

#define LEAST_CONFIDENCE 0.25

/* The number of different blocks that some pointers lead to. */
struct support {
    uint32_t count;
    object_id last;
};

struct block_facts {
    uint32_t first_incoming; /* an index in `incoming` */
    object_id pointed_by;    /* the latest block that was found to point to this one */
    uint32_t type;           /* a hash of its shape, and of the path to it where that is known */
    uint32_t type_count;     /* of blocks with that hash */
    uint32_t wrapper_field;  /* of an instance's pointer to it, or 0 */
};

struct election {
    struct native *native;
    const int32_t *unexplained;
    bool has_parents;
    struct block_facts *facts; /* by block, and one more */
    uint32_t *incoming;        /* indices of pointers, by target */
    struct support **supports; /* of their patterns, in the same order */
    struct address_map types;
    struct address_map patterns;
    struct address_map sole_fields;   /* objects' fields, by the blocks that no other one claims */
    struct address_map listed_fields; /* wrapper fields of blocks that a library points to */
    struct arena arena;
};

/* The pointers to one block. */
struct ballot {
    object_id id;
    uint64_t shape;
    uint32_t first; /* an index in `incoming` */
    uint32_t end;
    uint64_t best_score;
    double best_confidence;
    double best_regularity;
    bool is_registered; /* a table of a library's has it among others */
    bool is_global;     /* a library's variable or a module points to it */
};

static void election_free(struct election *election)
{
    free(election->facts);
    free(election->incoming);
    free(election->supports);
    address_map_free(&election->types);
    address_map_free(&election->patterns);
    address_map_free(&election->sole_fields);
    address_map_free(&election->listed_fields);
    arena_free(&election->arena);
}

static struct block_facts *facts_of(const struct election *election, object_id id)
{
    return &election->facts[id - election->native->first_id];
}

static bool sort_by_target(struct election *election)
{
    const struct native *native = election->native;
    if (!(election->facts = flat_array(native->blocks.count, sizeof *election->facts)) ||
        !(election->incoming = flat_array(native->pointers.count, sizeof *election->incoming)) ||
        !(election->supports = flat_array(native->pointers.count, sizeof *election->supports)))
        return false;
    vector_for_each (pointer, &native->pointers) {
        if (native_is_block(native, pointer->target))
            facts_of(election, pointer->target)->first_incoming++;
    }
    for (size_t i = 1; i <= native->blocks.count; i++)
        election->facts[i].first_incoming += election->facts[i - 1].first_incoming;
    for (size_t i = native->pointers.count; i--;) {
        object_id target = native->pointers.items[i].target;
        if (native_is_block(native, target))
            election->incoming[--facts_of(election, target)->first_incoming] = (uint32_t)i;
    }
    return true;
}

static struct ballot open_ballot(const struct election *election, const struct native_block *block)
{
    object_id id = native_id(election->native, block);
    const struct block_facts *facts = facts_of(election, id);
    return (struct ballot){id, pointer_scan_shape(block), facts[0].first_incoming,
                           .end = facts[1].first_incoming};
}

static struct native_pointer *incoming_at(const struct election *election, uint32_t at)
{
    return &election->native->pointers.items[election->incoming[at]];
}

static bool is_in_object(const struct native_pointer *pointer)
{
    return pointer->reach <= REACH_MODULE;
}

/* One field of an object leads to one C type, even where malloc has given some a larger chunk. */
static bool is_typed_by_parent(const struct native *native, const struct native_block *block)
{
    return block->parent && !native_is_block(native, block->parent) && !block->class &&
           pointer_scan_is_struct(block);
}

static uint64_t pattern_of(const struct election *election, const struct ballot *ballot,
                           const struct native_pointer *pointer)
{
    const struct native *native = election->native;
    uint64_t field = pointer->field;
    if (election->has_parents && native_is_block(native, pointer->holder)) {
        const struct native_block *holder = native_block(native, pointer->holder);
        field = hash_mix(facts_of(election, pointer->holder)->type,
                         is_typed_by_parent(native, holder) ? pointer->location - holder->start
                                                            : field);
    }
    return hash_mix(hash_mix(ballot->shape, field), pointer->depth);
}

/* Returns NULL on failure. */
static struct support *add_support(struct election *election, struct address_map *map, uint64_t key,
                                   object_id block)
{
    struct support *support = address_map_get(map, key);
    if (!support && !((support = arena_alloc(&election->arena, 1, sizeof *support)) &&
                      address_map_put(map, key, support)))
        return NULL;
    support->count += support->last != block;
    support->last = block;
    return support;
}

static uint32_t support_in(const struct address_map *map, uint64_t key)
{
    const struct support *support = address_map_get(map, key);
    return support ? support->count : 0;
}

static bool assign_types(struct election *election)
{
    const struct native *native = election->native;
    vector_for_each (block, &native->blocks) {
        object_id id = native_id(native, block);
        uint64_t shape = is_typed_by_parent(native, block) ? 0 : pointer_scan_shape(block);
        uint32_t type = facts_of(election, id)->type =
            (uint32_t)hash_mix(hash_mix(shape, block->parent_field), native_package(native, block));
        if (!add_support(election, &election->types, type, id))
            return false;
    }
    for (size_t i = 0; i < native->blocks.count; i++)
        election->facts[i].type_count = support_in(&election->types, election->facts[i].type);
    return true;
}

/* Whether several objects point to the block's start, through different fields. */
static bool is_contested(const struct election *election, const struct ballot *ballot)
{
    const struct native_pointer *first = NULL;
    for (uint32_t at = ballot->first; at < ballot->end; at++) {
        const struct native_pointer *pointer = incoming_at(election, at);
        if (!is_in_object(pointer) || pointer->depth > LONGEST_PREFIX)
            continue;
        first = first ? first : pointer;
        if (pointer->holder != first->holder && pointer->field != first->field)
            return true;
    }
    return false;
}

static bool count_support(struct election *election, const struct ballot *ballot)
{
    struct block_facts *facts = facts_of(election, ballot->id);
    bool is_sole = !is_contested(election, ballot);
    bool is_listed = false;
    for (uint32_t at = ballot->first; at < ballot->end; at++) {
        const struct native_pointer *pointer = incoming_at(election, at);
        if (pointer->reach == REACH_INSTANCE && pointer->depth <= LONGEST_PREFIX &&
            !facts->wrapper_field)
            facts->wrapper_field = pointer->field;
        is_listed |= pointer->reach == REACH_LIBRARY;
        election->supports[at] = add_support(election, &election->patterns,
                                             pattern_of(election, ballot, pointer), ballot->id);
        if (!election->supports[at] ||
            (is_sole && is_in_object(pointer) && pointer->depth <= DEEPEST_MEMBER &&
             !add_support(election, &election->sole_fields, pointer->field, ballot->id)))
            return false;
    }
    return !is_listed || !facts->wrapper_field ||
           address_map_put(&election->listed_fields, facts->wrapper_field, election);
}

/* Returns how often an object's field leads to a block of its own. A rare field starts at 1/2. */
static double confidence_of(const struct election *election, const struct native_pointer *pointer)
{
    const uint64_t *filled = address_map_get(&election->native->filled_words, pointer->field);
    return (support_in(&election->sole_fields, pointer->field) + 1.0) /
           ((filled ? (double)*filled : 0) + 1);
}

/* Returns the share of the holder's kind in which this field does the same, up to 1. */
static double regularity_of(const struct election *election, const struct native_pointer *pointer,
                            uint64_t support)
{
    if (!native_is_block(election->native, pointer->holder))
        return pointer->holder ? confidence_of(election, pointer) : 0;
    uint64_t count = facts_of(election, pointer->holder)->type_count;
    return support < count ? (double)support / (double)count : 1;
}

static uint64_t score_of(const struct native_pointer *pointer, uint64_t support)
{
    if (pointer->is_among_stale || pointer->depth > LONGEST_PREFIX)
        return support;
    return support * (pointer->depth ? PREFIX_WEIGHT : START_WEIGHT);
}

/* Notes the blocks that this one points to. Returns any wrapper that only this block may keep
 * alive: then the block owns the wrapper, and something else owns the block. */
static object_id follow_own_pointers(struct election *election, object_id id)
{
    const struct native *native = election->native;
    object_id kept = NO_OBJECT;
    native_for_each_pointer(pointer, native, id)
    {
        if (!native_is_block(native, pointer->target)) {
            if (election->unexplained && pointer->target &&
                election->unexplained[pointer->target] == 1)
                kept = pointer->target;
        } else if (pointer->depth <= DEEPEST_MEMBER) {
            facts_of(election, pointer->target)->pointed_by = id;
        }
    }
    return kept;
}

static void count_votes(struct election *election, struct ballot *ballot)
{
    object_id kept = follow_own_pointers(election, ballot->id);
    for (uint32_t at = ballot->first; at < ballot->end; at++) {
        const struct native_pointer *pointer = incoming_at(election, at);
        uint64_t support = election->supports[at]->count;
        bool has_vote = !kept || pointer->holder != kept;
        if (has_vote)
            ballot->best_score = max_u64(ballot->best_score, score_of(pointer, support));
        if (pointer->depth > LONGEST_PREFIX)
            continue;
        ballot->is_registered |=
            election->has_parents && support >= COMMON_SUPPORT && pointer->trust == TRUST_FULL &&
            native_is_block(election->native, pointer->holder) &&
            native_block(election->native, pointer->holder)->reach == REACH_LIBRARY;
        ballot->is_global |= pointer->reach == REACH_LIBRARY || pointer->reach == REACH_MODULE;
        double regularity = regularity_of(election, pointer, support);
        if (has_vote && regularity > ballot->best_regularity)
            ballot->best_regularity = regularity;
        if (is_in_object(pointer) && regularity > ballot->best_confidence)
            ballot->best_confidence = regularity;
    }
}

/* A library may keep the structs of all its instances on one list, and none of them owns the next.
 */
static bool links_peers(const struct election *election, const struct ballot *ballot,
                        object_id holder)
{
    uint32_t field = facts_of(election, ballot->id)->wrapper_field;
    if (field && field == facts_of(election, holder)->wrapper_field)
        return ballot->is_registered || address_map_get(&election->listed_fields, field);
    return ballot->is_registered &&
           pointer_scan_shape(native_block(election->native, holder)) == ballot->shape;
}

/* One buffer full of stale words has as much support as a real array, and so counts for half. */
static uint8_t grade_regularity(const struct election *election, const struct ballot *ballot,
                                const struct native_pointer *pointer, uint64_t support)
{
    const struct native *native = election->native;
    double regularity = regularity_of(election, pointer, support);
    if (!native_is_block(native, pointer->holder))
        return (uint8_t)(regularity < 1 ? regularity * FULL_REGULARITY : FULL_REGULARITY);
    if (support < COMMON_SUPPORT || 2 * regularity < ballot->best_regularity)
        return 0;
    if (!pointer_scan_is_struct(native_block(native, pointer->holder)))
        regularity /= 2;
    return (uint8_t)(regularity * FULL_REGULARITY);
}

static enum trust judge(const struct election *election, const struct ballot *ballot,
                        const struct native_pointer *pointer, uint64_t support)
{
    bool is_rare = support < COMMON_SUPPORT;
    bool is_in_block = native_is_block(election->native, pointer->holder);
    if (is_in_block) {
        /* Many structs point to a library's global context, and own no part of it. */
        if ((ballot->is_global && is_rare && pointer->depth <= DEEPEST_MEMBER) ||
            links_peers(election, ballot, pointer->holder))
            return TRUST_DOUBTFUL;
        /* A stale word is hardly ever answered by a pointer back. */
        if (facts_of(election, pointer->holder)->pointed_by == ballot->id &&
            pointer->depth <= DEEPEST_MEMBER)
            return TRUST_FULL;
    }
    bool is_deep = pointer->depth > LONGEST_PREFIX;
    if (is_rare && pointer->depth > DEEPEST_MEMBER)
        return TRUST_NONE;
    double regularity = election->has_parents ? regularity_of(election, pointer, support) : 0;
    if (is_in_block && election->has_parents &&
        regularity * OUTVOTING_RATIO < ballot->best_regularity)
        return TRUST_DOUBTFUL;
    if (is_in_block || is_deep) {
        bool is_sound = !pointer->is_among_stale && regularity >= LEAST_CONFIDENCE;
        bool is_outvoted =
            score_of(pointer, support) * OUTVOTING_RATIO < ballot->best_score ||
            (election->has_parents && is_rare && 2 * regularity <= ballot->best_regularity);
        if ((is_sound && !is_rare && !is_deep) || !(is_outvoted || (is_deep && is_rare)))
            return TRUST_FULL;
        return is_sound && !(is_deep && is_outvoted) ? TRUST_OUTVOTED : TRUST_DOUBTFUL;
    }
    if (!is_in_object(pointer))
        return TRUST_FULL;
    double confidence = confidence_of(election, pointer);
    return confidence < LEAST_CONFIDENCE || 2 * confidence < ballot->best_confidence
               ? TRUST_DOUBTFUL
               : TRUST_FULL;
}

static uint64_t pattern_to_objects(const struct election *election,
                                   const struct native_pointer *pointer)
{
    return hash_mix(facts_of(election, pointer->holder)->type, pointer->field);
}

/* A field that seldom has an object is doubted, unless the object is of the block's own package. */
static bool judge_pointers_to_objects(struct election *election)
{
    struct native *native = election->native;
    vector_for_each (pointer, &native->pointers) {
        if (pointer->target && !native_is_block(native, pointer->target) &&
            !add_support(election, &election->patterns, pattern_to_objects(election, pointer),
                         pointer->holder))
            return false;
    }
    vector_for_each (pointer, &native->pointers) {
        struct heap_object found;
        if (!pointer->target || native_is_block(native, pointer->target))
            continue;
        uint64_t support = support_in(&election->patterns, pattern_to_objects(election, pointer));
        bool is_seldom = regularity_of(election, pointer, support) * OUTVOTING_RATIO < 1;
        if (is_seldom && !heap_object_by_id(native->heap, pointer->target, &found))
            return false;
        if (pointer->is_among_stale ||
            (is_seldom && native_package_of_type(native->heap->python, found.object.type) !=
                              native_package(native, native_block(native, pointer->holder))))
            pointer->trust = TRUST_DOUBTFUL;
    }
    return true;
}

bool trust_assign(struct native *native, const int32_t *unexplained, bool has_parents)
{
    CLEANUP(election_free)
    struct election election = {native, unexplained, .has_parents = has_parents};
    if (!sort_by_target(&election) || (has_parents && !assign_types(&election)))
        return false;
    vector_for_each (block, &native->blocks) {
        struct ballot ballot = open_ballot(&election, block);
        if (!count_support(&election, &ballot))
            return false;
    }
    vector_for_each (block, &native->blocks) {
        struct ballot ballot = open_ballot(&election, block);
        count_votes(&election, &ballot);
        for (uint32_t at = ballot.first; at < ballot.end; at++) {
            struct native_pointer *pointer = incoming_at(&election, at);
            uint64_t support = election.supports[at]->count;
            pointer->trust = judge(&election, &ballot, pointer, support);
            if (has_parents)
                pointer->regularity = grade_regularity(&election, &ballot, pointer, support);
        }
    }
    return !has_parents || judge_pointers_to_objects(&election);
}
