/*
 * glibc's malloc, from its chunks alone: malloc/malloc.c and malloc/arena.c. A chunk starts with
 * two words, of which the second is its size. Those in a thread's cache are marked as in use.
 */
#include "heap/allocators/allocators.h"

enum {
    PREVIOUS_IN_USE = 1,
    IS_MAPPED = 2,
    SIZE_FLAGS = 7,
    CHUNK_HEADER = 2 * WORD,
    THREAD_HEAP_ALIGNMENT = 64 << 20,
    THREAD_HEAP_SIZE_AT = 2 * WORD, /* in its heap_info */
    LARGEST_CACHED_CHUNK = 1040,
    LARGEST_FAST_CHUNK = 176,
    SAFE_LINK_SHIFT = 12,   /* PROTECT_PTR() */
    CACHE_CHUNK_SIZE = 656, /* of a tcache_perthread_struct */
    OLD_CACHE_CHUNK_SIZE = 592,
    ADDRESS_BITS = 48,
    CHUNKS_PER_SPAN = 32,
    CONVINCING_CHUNKS = 16, /* a shorter chain that breaks was never a heap */
};

static uint64_t word_in(struct window gap, address_t address)
{
    return load_word(gap.bytes + (address - gap.start));
}

/* Adds the chunks that lead on from `start`, and gives where they stop. */
static bool add_chain(struct survey *survey, struct window gap, address_t start, address_t *stop,
                      uint64_t *count)
{
    address_t end = gap.start + gap.size;
    size_t first_span = survey->spans.count;
    address_t at = start;
    for (*count = 0; end - at >= CHUNK_HEADER; ++*count) {
        uint64_t word = word_in(gap, at + WORD);
        uint64_t size = word & ~(uint64_t)SIZE_FLAGS;
        if (!size || size % BLOCK_ALIGNMENT || size > end - at || word & IS_MAPPED)
            break;
        if (*count % CHUNKS_PER_SPAN == 0 &&
            !vector_push(&survey->spans, (struct span){.start = at, .allocator = ALLOCATOR_MALLOC}))
            return false;
        at += size;
        survey->spans.items[survey->spans.count - 1].end = at;
    }
    for (size_t i = first_span; i < survey->spans.count; i++)
        survey->spans.items[i].header = at;
    *stop = at;
    return true;
}

/* A heap ends with a page, or with a fence just before that. `*next` stays if there is none. */
static bool try_heap(struct survey *survey, struct window gap, address_t start, address_t *next)
{
    size_t known = survey->spans.count;
    address_t stop = 0;
    uint64_t count = 0;
    if (word_in(gap, start) ||
        (word_in(gap, start + WORD) & (PREVIOUS_IN_USE | IS_MAPPED)) != PREVIOUS_IN_USE)
        return true;
    if (!add_chain(survey, gap, start, &stop, &count))
        return false;
    address_t end = align_up(stop, SMALLEST_PAGE_SIZE);
    bool is_whole = count > 1 && end - stop <= CHUNK_HEADER;
    if (!is_whole && count < CONVINCING_CHUNKS) {
        survey->spans.count = known;
        return true;
    }
    if (!is_whole)
        survey->broken_chunk = stop;
    *next = end;
    return true;
}

/* Its chunks follow a heap_info, and in an arena's first heap the arena's state too. */
static bool try_thread_heap(struct survey *survey, struct window gap, address_t start,
                            address_t *next)
{
    address_t arena = word_in(gap, start);
    uint64_t size = word_in(gap, start + THREAD_HEAP_SIZE_AT);
    if (!arena || arena % THREAD_HEAP_ALIGNMENT >= SMALLEST_PAGE_SIZE || !size ||
        size % SMALLEST_PAGE_SIZE || size > THREAD_HEAP_ALIGNMENT)
        return true;
    struct window heap = {start, min_u64(size, gap.start + gap.size - start),
                          gap.bytes + (start - gap.start)};
    for (address_t at = start + 2 * CHUNK_HEADER; at < start + SMALLEST_PAGE_SIZE && !*next;
         at += BLOCK_ALIGNMENT) {
        if (!try_heap(survey, heap, at, next))
            return false;
    }
    /* What lies past its size was given back, and may hold stale chunks. */
    if (*next)
        *next = start + THREAD_HEAP_ALIGNMENT;
    return true;
}

static bool try_mapped_chunk(struct survey *survey, struct window gap, address_t start,
                             address_t *next)
{
    uint64_t size = word_in(gap, start + WORD) - IS_MAPPED;
    if (word_in(gap, start) || !size || size % SMALLEST_PAGE_SIZE ||
        size > gap.start + gap.size - start)
        return true;
    *next = start + size;
    return vector_push(&survey->spans, (struct span){start, *next, *next, ALLOCATOR_MALLOC, false});
}

bool glibc_find_spans(struct python *python, struct survey *survey, struct window gap)
{
    address_t end = gap.start + gap.size;
    for (address_t at = align_up(gap.start, SMALLEST_PAGE_SIZE);
         at >= gap.start && at < end && end - at >= SMALLEST_PAGE_SIZE;) {
        address_t next = 0;
        if ((at % THREAD_HEAP_ALIGNMENT == 0 &&
             (!progress_report(target_progress(python->target), "finding malloc's heaps", 0, 0) ||
              !try_thread_heap(survey, gap, at, &next))) ||
            (!next && !try_mapped_chunk(survey, gap, at, &next)) ||
            (!next && !try_heap(survey, gap, at, &next)))
            return false;
        /* mimalloc reserves a gigabyte ahead, and where it holds the objects malloc has none. */
        if (!next && python->features.free_threaded && at % MIMALLOC_SEGMENT_ALIGNMENT == 0 &&
            !word_in(gap, at) && end - at >= MIMALLOC_SEGMENT_ALIGNMENT)
            next = at + MIMALLOC_SEGMENT_ALIGNMENT;
        at = next ? next : at + SMALLEST_PAGE_SIZE;
    }
    return true;
}

/* The size of the chunk whose block starts there; 0 if none can. */
static uint64_t size_before(const struct survey *survey, address_t block)
{
    const uint8_t *word = block % BLOCK_ALIGNMENT || !block
                              ? NULL
                              : extents_peek(&survey->extents, block - WORD, WORD);
    return word ? load_word(word) & ~(uint64_t)SIZE_FLAGS : 0;
}

/* A thread's cache is the first thing in its heap. */
static bool is_cache(const struct survey *survey, address_t block)
{
    uint64_t size = size_before(survey, block);
    return (size == CACHE_CHUNK_SIZE || size == OLD_CACHE_CHUNK_SIZE) &&
           survey_span_at(survey, block) && !survey_span_at(survey, block - CHUNK_HEADER - 1);
}

/*
 * What realloc() leaves in a thread's cache may still pass for a live object. Such a block starts
 * with a link to the next, disguised from glibc 2.32, and a key, which alone malloc() clears: the
 * cache's address, or from 2.34 a random number.
 */
static bool is_cached(const struct survey *survey, address_t block, uint64_t size)
{
    const uint8_t *words =
        size <= LARGEST_CACHED_CHUNK ? extents_peek(&survey->extents, block, 2 * WORD) : NULL;
    if (!words)
        return false;
    address_t next = load_word(words) ^ block >> SAFE_LINK_SHIFT;
    uint64_t key = load_word(words + WORD);
    return key >> ADDRESS_BITS ? !next || size_before(survey, next) == size : is_cache(survey, key);
}

/* It leads to the next chunk's header. Before glibc 2.32 it was not disguised. */
bool glibc_starts_with_link(const struct survey *survey, address_t block)
{
    uint64_t size = size_before(survey, block);
    const uint8_t *word = extents_peek(&survey->extents, block, WORD);
    if (!word || !size || size > LARGEST_FAST_CHUNK)
        return false;
    address_t plain = load_word(word);
    address_t revealed = plain ^ block >> SAFE_LINK_SHIFT;
    return !revealed || size_before(survey, revealed + CHUNK_HEADER) == size ||
           size_before(survey, plain + CHUNK_HEADER) == size;
}

bool glibc_read_pool(struct python *python, const struct survey *survey, const struct span *span,
                     struct pool *pool)
{
    uint64_t word = 0;
    uint64_t next_word = 0;
    if (!read_word(python, pool->start + WORD, &word))
        return false;
    uint64_t size = word & ~(uint64_t)SIZE_FLAGS;
    if (size < CHUNK_HEADER || size > span->end - pool->start)
        return fail_at(ERROR_CORRUPT, pool->start, "malloc's chunk at " ADDRESS " is damaged",
                       pool->start);
    pool->end = pool->start + size;
    pool->first = pool->start + CHUNK_HEADER;
    if (word & IS_MAPPED) {
        pool->block_size = size - CHUNK_HEADER;
        pool->carved = 1;
        return true;
    }
    /* The last chunk of a heap is its free end. Any other also has the next one's first word. */
    if (pool->end < span->header && !read_word(python, pool->end + WORD, &next_word))
        return false;
    pool->block_size = size - WORD;
    pool->carved = next_word & PREVIOUS_IN_USE && !is_cached(survey, pool->first, size);
    return true;
}
