#include "heap/unknown_words.h"

enum {
    SCAN_STEP = 4096 /* a scan looks for untouched pages at this interval */
};

static bool visit_run(address_t start, uint64_t count, struct word_visitor *visitor)
{
    const uint8_t *bytes = read_bytes(visitor->worker->python, start, count * WORD);
    for (uint64_t i = 0; bytes && i < count; i++) {
        uint64_t word = load_word(bytes + i * WORD);
        if (word && !visitor->visit(visitor, start + i * WORD, word))
            return false;
    }
    return bytes != NULL;
}

/* Skips the untouched pages of a large range. */
static bool words_visit(address_t start, uint64_t count, struct word_visitor *visitor)
{
    if (count <= SCAN_STEP / WORD)
        return visit_run(start, count, visitor);
    struct target *target = visitor->worker->python->target;
    address_t end = start + count * WORD;
    while ((start = target_skip_untouched(target, start, end)) < end) {
        address_t stop = min_u64(align_up(start + 1, SCAN_STEP), end);
        if (!visit_run(start, (stop - start) / WORD, visitor))
            return false;
        start = stop;
    }
    return true;
}

/* A C type may give ob_size a meaning of its own, so the items end with the block at the latest. */
static bool visit_items(struct object object, struct word_visitor *visitor)
{
    struct worker *worker = visitor->worker;
    struct form form;
    struct block block;
    if (!object_form(worker->python, object, &form))
        return false;
    address_t start = object.address + align_up(object.type->basicsize, WORD);
    address_t end = object.address + form.size;
    if (allocator_block_at(worker->python, &worker->heap->map, object.address, &block))
        end = min_u64(end, block.start + block.pool.block_size);
    return end <= start || words_visit(start, (end - start) / WORD, visitor);
}

bool unknown_words_visit(const struct heap_object *found, struct word_visitor *visitor)
{
    const struct profile *profile = found->profile;
    for (uint32_t i = 0; i < profile->unknown_count; i++) {
        if (!words_visit(found->object.address + profile->unknown_words[i], 1, visitor))
            return false;
    }
    return !profile->has_unknown_items || visit_items(found->object, visitor);
}
