#include "heap/graph/unknown_words.h"

#include "heap/search/recognize.h"

struct word_visitor {
    bool (*visit)(struct word_visitor *visitor, address_t location, uint64_t word);
    struct worker *worker;
    void *context;
};

/* Each word that is not 0. */
static bool words_visit(address_t start, uint64_t count, struct word_visitor *visitor)
{
    const uint8_t *bytes = read_bytes(visitor->worker->python, start, count * WORD);
    for (uint64_t i = 0; bytes && i < count; i++) {
        uint64_t word = load_word(bytes + i * WORD);
        if (word && !visitor->visit(visitor, start + i * WORD, word))
            return false;
    }
    return bytes != NULL;
}

/* A C type may give ob_size a meaning of its own, so the block has the last word. */
static bool visit_items(struct object object, struct word_visitor *visitor)
{
    struct worker *worker = visitor->worker;
    struct form form;
    struct block block;
    if (!object_form(worker->python, object, &form))
        return false;
    address_t start = object.address + align_up(object.type->basicsize, WORD);
    address_t end = object.address + form.size;
    if (survey_block_at(worker->python, &worker->heap->survey, object.address, &block))
        end = min_u64(end, block.start + block.pool.block_size);
    return end <= start || words_visit(start, (end - start) / WORD, visitor);
}

static bool unknown_words_visit(const struct heap_object *found, struct word_visitor *visitor)
{
    const struct profile *profile = found->profile;
    for (uint32_t i = 0; i < profile->unknown_count; i++) {
        if (!words_visit(found->object.address + profile->unknown_words[i], 1, visitor))
            return false;
    }
    return !profile->has_unknown_items || visit_items(found->object, visitor);
}

struct claimant {
    address_t owner;
    inferred_block_list *claims;
};

static bool claim(struct word_visitor *visitor, address_t location, uint64_t word)
{
    struct worker *worker = visitor->worker;
    const struct survey *survey = &worker->heap->survey;
    struct claimant *claimant = visitor->context;
    struct block block;
    struct heap_object object;
    struct free_blocks free_blocks;
    if (word % WORD || !survey_block_at(worker->python, survey, word, &block))
        return true;
    struct payload payload = {block.start, block.pool.block_size,
                              extents_peek(&survey->extents, block.start, block.pool.block_size)};
    if (!payload.bytes)
        return true;
    bool may_be_object = recognize_payload(&payload);
    if (payload.start != word || (may_be_object && recognize_object(worker, payload, &object)) ||
        !pool_find_free(worker->python, &block.pool, &free_blocks) ||
        is_free_block(&free_blocks, block.index))
        return true;
    return vector_push(claimant->claims,
                       (struct inferred_block){word, payload.size, claimant->owner, location});
}

bool inferred_blocks_claim(struct worker *worker, const struct heap_object *found,
                           inferred_block_list *claims)
{
    struct claimant claimant = {found->object.address, claims};
    return unknown_words_visit(found, &(struct word_visitor){claim, worker, &claimant});
}

static int compare_starts(const void *left, const void *right)
{
    const struct inferred_block *first = left;
    const struct inferred_block *second = right;
    return (first->start > second->start) - (first->start < second->start);
}

static bool keep_uncontested(struct heap *heap, inferred_block_list *claims)
{
    struct inferred_block *items = claims->items;
    heap->inferred_blocks.count = 0;
    if (claims->count)
        qsort(items, claims->count, sizeof *items, compare_starts);
    for (size_t i = 0; i < claims->count;) {
        struct inferred_block first = items[i];
        bool is_contested = !object_set_has(heap->objects, first.owner);
        for (; i < claims->count && items[i].start == first.start; i++) {
            is_contested |= items[i].owner != first.owner;
            first.location = min_u64(first.location, items[i].location);
        }
        if (!is_contested && !vector_push(&heap->inferred_blocks, first))
            return false;
    }
    return true;
}

static const struct inferred_block *block_at(const struct heap *heap, address_t start)
{
    return heap->inferred_blocks.count && start % WORD == 0
               ? bsearch(&(struct inferred_block){.start = start}, heap->inferred_blocks.items,
                         heap->inferred_blocks.count, sizeof(struct inferred_block), compare_starts)
               : NULL;
}

/* A second round takes in a struct's array. More would wander into a C library's own data. */
bool inferred_blocks_settle(struct heap *heap, inferred_block_list *claims)
{
    CLEANUP(vector_free) inferred_block_list inner = {0};
    if (!keep_uncontested(heap, claims))
        return false;
    vector_for_each (block, &heap->inferred_blocks) {
        struct claimant claimant = {block->owner, &inner};
        if (block->size <= SMALL_BLOCK &&
            !words_visit(block->start, block->size / WORD,
                         &(struct word_visitor){claim, heap->workers, &claimant}))
            return false;
    }
    vector_for_each (block, &inner) {
        if (!block_at(heap, block->start) && !vector_push(claims, *block))
            return false;
    }
    return !inner.count || keep_uncontested(heap, claims);
}

struct descent {
    struct inferred_visitor *visitor;
    address_t block_location;
    unsigned depth;
};

static bool descend(struct word_visitor *words, address_t location, uint64_t word)
{
    const struct descent *descent = words->context;
    const struct heap *heap = words->worker->heap;
    struct inferred_visitor *visitor = descent->visitor;
    const struct inferred_block *block =
        descent->depth < 2 && !object_set_has(heap->objects, word) ? block_at(heap, word) : NULL;
    if (!block || block->location != location)
        return !visitor->visit_word ||
               visitor->visit_word(visitor, location, word, descent->block_location);
    struct descent within = {visitor, descent->depth ? descent->block_location : location,
                             descent->depth + 1};
    if (visitor->visit_block && !visitor->visit_block(visitor, block))
        return false;
    return (!visitor->visit_word && (descent->depth || block->size > SMALL_BLOCK)) ||
           words_visit(block->start, block->size / WORD,
                       &(struct word_visitor){descend, words->worker, &within});
}

bool inferred_visit(struct worker *worker, const struct heap_object *found,
                    struct inferred_visitor *visitor)
{
    return unknown_words_visit(
        found, &(struct word_visitor){descend, worker, &(struct descent){.visitor = visitor}});
}
