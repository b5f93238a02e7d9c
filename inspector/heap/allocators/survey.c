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

/* Most of a thread's stack was never touched, and to look at each page of it would be slow. */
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
    size_t known = survey->spans.count;
    size_t next = 0;
    vector_for_each (window, &survey->extents.windows) {
        address_t end = window->start + window->size;
        for (address_t start = skip_unused_stack(python->target, window); start < end;) {
            while (next < known && survey->spans.items[next].end <= start)
                next++;
            struct span taken =
                next < known ? survey->spans.items[next] : (struct span){.start = end, .end = end};
            address_t gap_end = min_u64(taken.start, end);
            if (start < gap_end &&
                !glibc_find_spans(python, survey,
                                  (struct window){start, gap_end - start,
                                                  window->bytes + (start - window->start)}))
                return false;
            start = taken.end;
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
bool survey_visit_statics(struct target *target, const struct survey *survey,
                          bool (*visit)(struct window data, void *context), void *context)
{
    struct regions regions = target_regions(target);
    address_t end = 0;
    vector_for_each (region, &regions) {
        address_t start = max_u64(region->start, end);
        if (!region->writable || start >= region->end)
            continue;
        for (end = start; target_module_at(target, end) && !survey_span_at(survey, end) &&
                          extents_peek(&survey->extents, start, end - start + SMALLEST_PAGE_SIZE);)
            end += SMALLEST_PAGE_SIZE;
        struct window data = {start, end - start, extents_peek(&survey->extents, start, 1)};
        if (data.size && !visit(data, context))
            return false;
    }
    return true;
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
    const uint8_t *bytes = read_bytes(python, pool->first, size);
    if (!bytes)
        return false;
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
            block = reveal_link(pool, load_word(bytes + offset));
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
