#include "heap/allocators/allocators.h"
#include "target/modules/module.h"
#include "target/regions.h"
#include "target/threads.h"

static int compare_spans(const void *left, const void *right)
{
    const struct span *first = left;
    const struct span *second = right;
    return compare_u64(first->start, second->start);
}

/* Interpreters may share their arenas, and damaged spans may overlap. */
static void sort_spans(struct survey *survey)
{
    struct span *spans = survey->spans.items;
    size_t kept = 0;
    vector_sort(&survey->spans, compare_spans);
    vector_for_each (span, &survey->spans) {
        if (!kept || span->start >= spans[kept - 1].end)
            spans[kept++] = *span;
    }
    survey->spans.count = kept;
}

/* Most of a thread's stack is unused, but gcore writes it out, and to read each page is slow. */
static address_t skip_unused_stack(const struct target *target, const struct window *window)
{
    if (window->size < 2 * WORD || load_word(window->bytes) || load_word(window->bytes + WORD))
        return window->start;
    for (size_t i = 0; i < target_thread_count(target); i++) {
        address_t top = target_thread(target, i)->sp;
        if (top - window->start < window->size &&
            target_region_at(target, top) == target_region_at(target, window->start))
            return top;
    }
    return window->start;
}

static bool search_gaps(struct python *python, struct survey *survey)
{
    struct glibc_search search = {.python = python, .survey = survey};
    size_t known = survey->spans.count;
    size_t next = 0;
    vector_for_each (window, &survey->extents.windows) {
        address_t end = window->start + window->size;
        search.is_after_fence &=
            search.at >= window->start || target_maps(python->target, search.at);
        search.at = max_u64(search.at, skip_unused_stack(python->target, window));
        while (search.at < end) {
            while (next < known && survey->spans.items[next].end <= search.at)
                next++;
            search.limit = next < known ? survey->spans.items[next].start : UINT64_MAX;
            if (search.limit <= search.at)
                search.at = survey->spans.items[next].end;
            else if (!glibc_find_spans(&search, min_u64(search.limit, end)))
                return false;
        }
    }
    return true;
}

bool survey_make(struct python *python, struct survey *survey)
{
    if (!extents_list(python->target, &survey->extents) || !obmalloc_find_spans(python, survey) ||
        !mimalloc_find_spans(python, survey))
        return false;
    sort_spans(survey);
    if (!search_gaps(python, survey))
        return false;
    sort_spans(survey);
    return true;
}

void survey_free(struct survey *survey)
{
    vector_free(&survey->extents.windows);
    vector_free(&survey->spans);
}

size_t survey_span_after(const struct survey *survey, address_t address)
{
    size_t low = 0;
    for (size_t high = survey->spans.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (survey->spans.items[middle].end <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

const struct span *survey_span_at(const struct survey *survey, address_t address)
{
    size_t index = survey_span_after(survey, address);
    return index < survey->spans.count && survey->spans.items[index].start <= address
               ? &survey->spans.items[index]
               : NULL;
}

/* A binary's data may share a mapping with what follows it, but never follows that. */
bool survey_visit_statics(struct target *target, const struct survey *survey, stretch_visit *visit,
                          void *context)
{
    struct regions regions = target_regions(target);
    for (const struct region *region = regions.items; region < regions.items + regions.count;) {
        address_t start = region->start;
        address_t end = start;
        /* Its initialized part and the rest are two mappings. */
        do {
            while (region->writable && end < region->end && target_module_at(target, end) &&
                   !survey_span_at(survey, end))
                end += SMALLEST_PAGE_SIZE;
        } while (++region < regions.items + regions.count && region->start == end);
        if (!extents_visit(&survey->extents, start, end, visit, context))
            return false;
    }
    return true;
}

bool survey_visit_gaps(const struct survey *survey, address_t start, address_t end,
                       stretch_visit *visit, void *context)
{
    for (size_t i = survey_span_after(survey, start);
         i < survey->spans.count && survey->spans.items[i].start < end; i++) {
        if (!extents_visit(&survey->extents, start, survey->spans.items[i].start, visit, context))
            return false;
        start = survey->spans.items[i].end;
    }
    return extents_visit(&survey->extents, start, end, visit, context);
}

bool span_read_pool(struct python *python, const struct survey *survey, const struct span *span,
                    address_t start, struct pool *pool)
{
    *pool = (struct pool){.start = start, .end = span->end};
    if (span->allocator == ALLOCATOR_OBMALLOC)
        return obmalloc_read_pool(python, survey, span, pool);
    return span->allocator == ALLOCATOR_MIMALLOC ? mimalloc_read_pool(python, span, pool)
                                                 : glibc_read_pool(python, survey, span, pool);
}

/* mimalloc/internal.h: mi_ptr_decode(). With no keys it changes nothing. */
static address_t reveal_link(const struct pool *pool, uint64_t link)
{
    uint64_t rotated = link - pool->link_key[0];
    unsigned shift = pool->link_key[0] % 64;
    return (rotated >> shift | rotated << (-shift & 63)) ^ pool->link_key[1];
}

bool pool_find_free(struct python *python, const struct pool *pool, struct free_blocks *blocks)
{
    blocks->count = 0;
    blocks->broken_at = 0;
    if (!(pool->free[0] | pool->free[1] | pool->free[2]))
        return true;
    uint64_t size = pool->carved * pool->block_size;
    memset(blocks->bits, 0, align_up(pool->carved, 64) / 8);

    for (size_t list = 0; list < COUNT_OF(pool->free); list++) {
        address_t previous = pool->start;
        for (address_t block = pool->free[list]; block && block != pool->link_end;) {
            uint64_t offset = block - pool->first;
            uint64_t index = offset / pool->block_size;
            if (offset >= size || offset % pool->block_size || is_free_block(blocks, index)) {
                blocks->broken_at = previous;
                break;
            }
            blocks->bits[index / 64] |= UINT64_C(1) << index % 64;
            blocks->count++;
            previous = block;
            if (!read_word(python, previous, &block))
                return false;
            block = reveal_link(pool, block);
        }
    }
    return true;
}

bool survey_block_at(struct python *python, const struct survey *survey, address_t address,
                     struct block *block)
{
    const struct span *span = survey_span_at(survey, address);
    struct pool *pool = &block->pool;
    if (!span)
        return false;
    pool->end = span->allocator == ALLOCATOR_OBMALLOC
                    ? address - (address - span->start) % survey->pool_size
                    : span->start;
    while (pool->end <= address) {
        if (!span_read_pool(python, survey, span, pool->end, pool))
            return false;
    }
    if (!pool->carved || address < pool->first)
        return false;
    block->span = span;
    block->index = (address - pool->first) / pool->block_size;
    block->start = pool->first + block->index * pool->block_size;
    return block->index < pool->carved;
}

bool block_is_free(struct python *python, const struct block *block)
{
    struct free_blocks free_blocks;
    return pool_find_free(python, &block->pool, &free_blocks) &&
           is_free_block(&free_blocks, block->index);
}
