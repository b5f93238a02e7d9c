#include "heap/native/trust.h"

#include "heap/native/pointer_scan.h"

enum {
    LONGEST_PREFIX = 16,  /* a size or a shared_ptr's counts may precede what a pointer is for */
    DEEPEST_MEMBER = 256, /* an aligned buffer or a list's link lies no deeper in its block */
    COMMON_SUPPORT = 4,   /* blocks, from which a pattern is no coincidence */
    START_WEIGHT = 32,
    PREFIX_WEIGHT = 16,
    OUTSCORING_RATIO = 8,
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

struct statistics {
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
struct candidates {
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

static void statistics_free(struct statistics *stats)
{
    free(stats->facts);
    free(stats->incoming);
    free(stats->supports);
    address_map_free(&stats->types);
    address_map_free(&stats->patterns);
    address_map_free(&stats->sole_fields);
    address_map_free(&stats->listed_fields);
    arena_free(&stats->arena);
}

static struct block_facts *facts_of(const struct statistics *stats, object_id id)
{
    return &stats->facts[id - stats->native->first_id];
}

static bool sort_by_target(struct statistics *stats)
{
    const struct native *native = stats->native;
    if (!(stats->facts = flat_array(native->blocks.count, sizeof *stats->facts)) ||
        !(stats->incoming = flat_array(native->pointers.count, sizeof *stats->incoming)) ||
        !(stats->supports = flat_array(native->pointers.count, sizeof *stats->supports)))
        return false;
    vector_for_each (pointer, &native->pointers) {
        if (native_is_block(native, pointer->target))
            facts_of(stats, pointer->target)->first_incoming++;
    }
    for (size_t i = 1; i <= native->blocks.count; i++)
        stats->facts[i].first_incoming += stats->facts[i - 1].first_incoming;
    for (size_t i = native->pointers.count; i--;) {
        object_id target = native->pointers.items[i].target;
        if (native_is_block(native, target))
            stats->incoming[--facts_of(stats, target)->first_incoming] = (uint32_t)i;
    }
    return true;
}

static struct candidates candidates_of(const struct statistics *stats,
                                       const struct native_block *block)
{
    object_id id = native_id(stats->native, block);
    const struct block_facts *facts = facts_of(stats, id);
    return (struct candidates){id, pointer_scan_shape(block), facts[0].first_incoming,
                               .end = facts[1].first_incoming};
}

static struct native_pointer *incoming_at(const struct statistics *stats, uint32_t at)
{
    return &stats->native->pointers.items[stats->incoming[at]];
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

static uint64_t pattern_of(const struct statistics *stats, const struct candidates *candidates,
                           const struct native_pointer *pointer)
{
    const struct native *native = stats->native;
    uint64_t field = pointer->field;
    if (stats->has_parents && native_is_block(native, pointer->holder)) {
        const struct native_block *holder = native_block(native, pointer->holder);
        field = hash_mix(facts_of(stats, pointer->holder)->type,
                         is_typed_by_parent(native, holder) ? pointer->location - holder->start
                                                            : field);
    }
    return hash_mix(hash_mix(candidates->shape, field), pointer->depth);
}

/* Returns NULL on failure. */
static struct support *add_support(struct statistics *stats, struct address_map *map, uint64_t key,
                                   object_id block)
{
    struct support *support = address_map_get(map, key);
    if (!support && !((support = arena_alloc(&stats->arena, 1, sizeof *support)) &&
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

static bool assign_types(struct statistics *stats)
{
    const struct native *native = stats->native;
    vector_for_each (block, &native->blocks) {
        object_id id = native_id(native, block);
        uint64_t shape = is_typed_by_parent(native, block) ? 0 : pointer_scan_shape(block);
        uint32_t type = facts_of(stats, id)->type =
            (uint32_t)hash_mix(hash_mix(shape, block->parent_field), native_package(native, block));
        if (!add_support(stats, &stats->types, type, id))
            return false;
    }
    for (size_t i = 0; i < native->blocks.count; i++)
        stats->facts[i].type_count = support_in(&stats->types, stats->facts[i].type);
    return true;
}

/* Whether several objects point to the block's start, through different fields. */
static bool is_contested(const struct statistics *stats, const struct candidates *candidates)
{
    const struct native_pointer *first = NULL;
    for (uint32_t at = candidates->first; at < candidates->end; at++) {
        const struct native_pointer *pointer = incoming_at(stats, at);
        if (!is_in_object(pointer) || pointer->depth > LONGEST_PREFIX)
            continue;
        first = first ? first : pointer;
        if (pointer->holder != first->holder && pointer->field != first->field)
            return true;
    }
    return false;
}

static bool count_support(struct statistics *stats, const struct candidates *candidates)
{
    struct block_facts *facts = facts_of(stats, candidates->id);
    bool is_sole = !is_contested(stats, candidates);
    bool is_listed = false;
    for (uint32_t at = candidates->first; at < candidates->end; at++) {
        const struct native_pointer *pointer = incoming_at(stats, at);
        if (pointer->reach == REACH_INSTANCE && pointer->depth <= LONGEST_PREFIX &&
            !facts->wrapper_field)
            facts->wrapper_field = pointer->field;
        is_listed |= pointer->reach == REACH_LIBRARY;
        stats->supports[at] = add_support(stats, &stats->patterns,
                                          pattern_of(stats, candidates, pointer), candidates->id);
        if (!stats->supports[at] ||
            (is_sole && is_in_object(pointer) && pointer->depth <= DEEPEST_MEMBER &&
             !add_support(stats, &stats->sole_fields, pointer->field, candidates->id)))
            return false;
    }
    return !is_listed || !facts->wrapper_field ||
           address_map_put(&stats->listed_fields, facts->wrapper_field, stats);
}

/* Returns how often an object's field leads to a block of its own. A rare field starts at 1/2. */
static double confidence_of(const struct statistics *stats, const struct native_pointer *pointer)
{
    const uint64_t *filled = address_map_get(&stats->native->filled_words, pointer->field);
    return (support_in(&stats->sole_fields, pointer->field) + 1.0) /
           ((filled ? (double)*filled : 0) + 1);
}

/* Returns the share of the holder's kind in which this field does the same, up to 1. */
static double regularity_of(const struct statistics *stats, const struct native_pointer *pointer,
                            uint64_t support)
{
    if (!native_is_block(stats->native, pointer->holder))
        return pointer->holder ? confidence_of(stats, pointer) : 0;
    uint64_t count = facts_of(stats, pointer->holder)->type_count;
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
static object_id follow_own_pointers(struct statistics *stats, object_id id)
{
    const struct native *native = stats->native;
    object_id kept = NO_OBJECT;
    native_for_each_pointer(pointer, native, id)
    {
        if (!native_is_block(native, pointer->target)) {
            if (stats->unexplained && pointer->target && stats->unexplained[pointer->target] == 1)
                kept = pointer->target;
        } else if (pointer->depth <= DEEPEST_MEMBER) {
            facts_of(stats, pointer->target)->pointed_by = id;
        }
    }
    return kept;
}

static void find_best_candidate(struct statistics *stats, struct candidates *candidates)
{
    object_id kept = follow_own_pointers(stats, candidates->id);
    for (uint32_t at = candidates->first; at < candidates->end; at++) {
        const struct native_pointer *pointer = incoming_at(stats, at);
        uint64_t support = stats->supports[at]->count;
        bool is_candidate = !kept || pointer->holder != kept;
        if (is_candidate)
            candidates->best_score = max_u64(candidates->best_score, score_of(pointer, support));
        if (pointer->depth > LONGEST_PREFIX)
            continue;
        candidates->is_registered |=
            stats->has_parents && support >= COMMON_SUPPORT && pointer->trust == TRUST_FULL &&
            native_is_block(stats->native, pointer->holder) &&
            native_block(stats->native, pointer->holder)->reach == REACH_LIBRARY;
        candidates->is_global |= pointer->reach == REACH_LIBRARY || pointer->reach == REACH_MODULE;
        double regularity = regularity_of(stats, pointer, support);
        if (is_candidate && regularity > candidates->best_regularity)
            candidates->best_regularity = regularity;
        if (is_in_object(pointer) && regularity > candidates->best_confidence)
            candidates->best_confidence = regularity;
    }
}

/* A library may keep the structs of all its instances on one list, and none of them owns the next.
 */
static bool links_peers(const struct statistics *stats, const struct candidates *candidates,
                        object_id holder)
{
    uint32_t field = facts_of(stats, candidates->id)->wrapper_field;
    if (field && field == facts_of(stats, holder)->wrapper_field)
        return candidates->is_registered || address_map_get(&stats->listed_fields, field);
    return candidates->is_registered &&
           pointer_scan_shape(native_block(stats->native, holder)) == candidates->shape;
}

/* One buffer full of stale words has as much support as a real array, and so counts for half. */
static uint8_t grade_regularity(const struct statistics *stats, const struct candidates *candidates,
                                const struct native_pointer *pointer, uint64_t support)
{
    const struct native *native = stats->native;
    double regularity = regularity_of(stats, pointer, support);
    if (!native_is_block(native, pointer->holder))
        return (uint8_t)(regularity < 1 ? regularity * FULL_REGULARITY : FULL_REGULARITY);
    if (support < COMMON_SUPPORT || 2 * regularity < candidates->best_regularity)
        return 0;
    if (!pointer_scan_is_struct(native_block(native, pointer->holder)))
        regularity /= 2;
    return (uint8_t)(regularity * FULL_REGULARITY);
}

static enum trust judge(const struct statistics *stats, const struct candidates *candidates,
                        const struct native_pointer *pointer, uint64_t support)
{
    bool is_rare = support < COMMON_SUPPORT;
    bool is_in_block = native_is_block(stats->native, pointer->holder);
    if (is_in_block) {
        /* Many structs point to a library's global context, and own no part of it. */
        if ((candidates->is_global && is_rare && pointer->depth <= DEEPEST_MEMBER) ||
            links_peers(stats, candidates, pointer->holder))
            return TRUST_DOUBTFUL;
        /* A stale word is hardly ever answered by a pointer back. */
        if (facts_of(stats, pointer->holder)->pointed_by == candidates->id &&
            pointer->depth <= DEEPEST_MEMBER)
            return TRUST_FULL;
    }
    bool is_deep = pointer->depth > LONGEST_PREFIX;
    if (is_rare && pointer->depth > DEEPEST_MEMBER)
        return TRUST_NONE;
    double regularity = stats->has_parents ? regularity_of(stats, pointer, support) : 0;
    if (is_in_block && stats->has_parents &&
        regularity * OUTSCORING_RATIO < candidates->best_regularity)
        return TRUST_DOUBTFUL;
    if (is_in_block || is_deep) {
        bool is_sound = !pointer->is_among_stale && regularity >= LEAST_CONFIDENCE;
        bool is_outscored =
            score_of(pointer, support) * OUTSCORING_RATIO < candidates->best_score ||
            (stats->has_parents && is_rare && 2 * regularity <= candidates->best_regularity);
        if ((is_sound && !is_rare && !is_deep) || !(is_outscored || (is_deep && is_rare)))
            return TRUST_FULL;
        return is_sound && !(is_deep && is_outscored) ? TRUST_OUTSCORED : TRUST_DOUBTFUL;
    }
    if (!is_in_object(pointer))
        return TRUST_FULL;
    double confidence = confidence_of(stats, pointer);
    return confidence < LEAST_CONFIDENCE || 2 * confidence < candidates->best_confidence
               ? TRUST_DOUBTFUL
               : TRUST_FULL;
}

static uint64_t pattern_to_objects(const struct statistics *stats,
                                   const struct native_pointer *pointer)
{
    return hash_mix(facts_of(stats, pointer->holder)->type, pointer->field);
}

/* A field that seldom has an object is doubted, unless the object is of the block's own package. */
static bool judge_pointers_to_objects(struct statistics *stats)
{
    struct native *native = stats->native;
    vector_for_each (pointer, &native->pointers) {
        if (pointer->target && !native_is_block(native, pointer->target) &&
            !add_support(stats, &stats->patterns, pattern_to_objects(stats, pointer),
                         pointer->holder))
            return false;
    }
    vector_for_each (pointer, &native->pointers) {
        struct heap_object found;
        if (!pointer->target || native_is_block(native, pointer->target))
            continue;
        uint64_t support = support_in(&stats->patterns, pattern_to_objects(stats, pointer));
        bool is_seldom = regularity_of(stats, pointer, support) * OUTSCORING_RATIO < 1;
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
    CLEANUP(statistics_free)
    struct statistics stats = {native, unexplained, .has_parents = has_parents};
    if (!sort_by_target(&stats) || (has_parents && !assign_types(&stats)))
        return false;
    vector_for_each (block, &native->blocks) {
        struct candidates candidates = candidates_of(&stats, block);
        if (!count_support(&stats, &candidates))
            return false;
    }
    vector_for_each (block, &native->blocks) {
        struct candidates candidates = candidates_of(&stats, block);
        find_best_candidate(&stats, &candidates);
        for (uint32_t at = candidates.first; at < candidates.end; at++) {
            struct native_pointer *pointer = incoming_at(&stats, at);
            uint64_t support = stats.supports[at]->count;
            pointer->trust = judge(&stats, &candidates, pointer, support);
            if (has_parents)
                pointer->regularity = grade_regularity(&stats, &candidates, pointer, support);
        }
    }
    return !has_parents || judge_pointers_to_objects(&stats);
}
