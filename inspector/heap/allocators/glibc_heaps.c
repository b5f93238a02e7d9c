/*
 * Finds the heaps and the mapped chunks of glibc's malloc by their headers alone: malloc/malloc.c
 * and malloc/arena.c. No other bytes are read, so a chunk may span segments that a core stores
 * apart or has left out.
 */
#include "heap/allocators/glibc.h"

enum {
    IN_HUGE_PAGES = 1, /* from glibc 2.43, in the first word of a mapped chunk */
    CHUNKS_PER_SPAN = 32,
    CONVINCING_CHUNKS = 16, /* a shorter chain that breaks was never a heap */
    PROGRESS_INTERVAL = 64 << 20,
};

struct chunk_header {
    uint64_t previous_size;
    uint64_t size;
};

/* The start of a thread's heap. */
struct heap_info {
    address_t arena;
    address_t previous;
    uint64_t size;
    uint64_t writable_size;
};

/* Chunks that follow one another. */
struct chain {
    address_t stop;
    address_t last;
    uint64_t count;
    bool ends_with_fence;
};

static bool peek(const struct glibc_search *search, address_t address, void *out, size_t size)
{
    const uint8_t *bytes = extents_peek(&search->map->extents, address, size);
    if (bytes)
        memcpy(out, bytes, size);
    return bytes != NULL;
}

static bool can_hold(const struct glibc_search *search, address_t start, uint64_t size,
                     address_t limit)
{
    return size <= limit - start && (extents_peek(&search->map->extents, start + size - 1, 1) ||
                                     target_maps(search->python->target, start + size - 1));
}

/*
 * A header that extents_peek() gives as zero may lie in memory that a capture left out. A full read
 * is costly, so a header that extents_peek() lacks is read only for a chain that is surely a heap.
 */
static bool read_header(const struct glibc_search *search, const struct chain *chain,
                        struct chunk_header *header)
{
    bool is_stored = peek(search, chain->stop, header, sizeof *header);
    return (is_stored && header->size) ||
           ((is_stored || chain->count >= CONVINCING_CHUNKS) &&
            target_read(search->python->target, chain->stop, header, sizeof *header));
}

static bool add_chain(const struct glibc_search *search, address_t limit, struct chain *chain)
{
    struct allocator_map *map = search->map;
    struct chunk_header header;
    for (uint64_t last_size = 0; !chain->ends_with_fence && read_header(search, chain, &header);) {
        address_t at = chain->stop;
        uint64_t size = header.size & ~(uint64_t)SIZE_FLAGS;
        /* Where a heap may end, the data after it must not be taken for one more chunk. */
        bool is_unrelated = at % SMALLEST_PAGE_SIZE == 0 && !(header.size & PREVIOUS_IN_USE) &&
                            header.previous_size != last_size;
        if (!size || size % BLOCK_ALIGNMENT || header.size & IS_MAPPED || is_unrelated ||
            !can_hold(search, at, size, limit))
            break;
        if (chain->count++ % CHUNKS_PER_SPAN == 0 &&
            !vector_push(&map->spans, (struct span){.start = at, .allocator = ALLOCATOR_MALLOC}))
            return false;
        chain->last = at;
        chain->stop = map->spans.items[map->spans.count - 1].end = at + size;
        chain->ends_with_fence = size == CHUNK_HEADER && last_size == CHUNK_HEADER &&
                                 chain->stop % SMALLEST_PAGE_SIZE == 0;
        last_size = size;
    }
    return true;
}

/* A heap ends at a page boundary, or with a fence just before one. Sets `*next` if one is found. */
static bool try_heap(struct glibc_search *search, address_t start, address_t limit, address_t *next)
{
    struct allocator_map *map = search->map;
    size_t known = map->spans.count;
    struct chain chain = {.stop = start};
    struct chunk_header first;
    if (!peek(search, start, &first, sizeof first) || first.previous_size ||
        (first.size & (PREVIOUS_IN_USE | IS_MAPPED)) != PREVIOUS_IN_USE)
        return true;
    if (!add_chain(search, limit, &chain))
        return false;
    address_t end = align_up(chain.stop, SMALLEST_PAGE_SIZE);
    bool is_whole = chain.count > 1 && end - chain.stop <= CHUNK_HEADER;
    /* Many places are tried after a fence, so a short chain may be a coincidence. */
    bool may_be_chance =
        search->is_after_fence && !chain.ends_with_fence && extents_peek(&map->extents, end, 1);
    if (chain.count < CONVINCING_CHUNKS && (!is_whole || may_be_chance)) {
        map->spans.count = known;
        return true;
    }
    for (struct span *span = map->spans.items + known; span < map->spans.items + map->spans.count;
         span++) {
        span->header = chain.stop;
        span->heap_is_cut = !is_whole;
    }
    if (!is_whole)
        map->broken_chunk = chain.stop;
    search->is_after_fence = chain.ends_with_fence;
    *next = end;
    return vector_push(&map->top_chunks, chain.last);
}

/*
 * The alignment of a thread's heap depends on the version and on the size of huge pages. So the
 * test is that an arena's state follows the heap_info of its first heap, which points to it.
 */
static bool is_thread_heap(const struct glibc_search *search, address_t start,
                           const struct heap_info *info)
{
    uint64_t offset = info->arena % SMALLEST_PAGE_SIZE;
    address_t first_heap = info->arena - offset;
    address_t arena = 0;
    return offset >= sizeof *info && offset <= 2 * sizeof *info && info->size &&
           (info->previous | info->size | info->writable_size) % SMALLEST_PAGE_SIZE == 0 &&
           info->size <= info->writable_size && !info->previous == (first_heap == start) &&
           peek(search, first_heap, &arena, sizeof arena) && arena == info->arena;
}

static bool try_thread_heap(struct glibc_search *search, address_t start, address_t *next)
{
    struct heap_info info;
    if (!peek(search, start, &info, sizeof info) || !is_thread_heap(search, start, &info) ||
        !can_hold(search, start, info.writable_size, search->limit))
        return true;
    search->is_after_fence = false;
    if (!info.previous && !vector_push(&search->map->thread_arenas, info.arena))
        return false;
    for (address_t at = start + sizeof info; at < start + SMALLEST_PAGE_SIZE && !*next;
         at += BLOCK_ALIGNMENT) {
        if (!try_heap(search, at, start + info.size, next))
            return false;
    }
    /* Memory past the heap's size was given back, and may hold stale chunks. */
    *next = start + info.writable_size;
    return true;
}

/* Returns the size of the mapping if a mapped chunk's header lies at this offset in it; else 0. */
static uint64_t mapping_size(const struct glibc_search *search, address_t start, uint64_t offset)
{
    struct chunk_header header;
    if (!peek(search, start + offset, &header, sizeof header) ||
        (header.previous_size & ~(uint64_t)IN_HUGE_PAGES) != offset ||
        (header.size & SIZE_FLAGS) != IS_MAPPED)
        return 0;
    uint64_t size = offset + header.size - IS_MAPPED;
    /* From glibc 2.43 the size leaves out one header. */
    size += (size + CHUNK_HEADER) % SMALLEST_PAGE_SIZE ? 0 : CHUNK_HEADER;
    return size % SMALLEST_PAGE_SIZE ? 0 : size;
}

static bool try_mapped_chunk(struct glibc_search *search, address_t start, address_t *next)
{
    uint64_t size = mapping_size(search, start, 0);
    uint64_t offset = 0;
    if (!size || !can_hold(search, start, size, search->limit))
        return true;
    /* memalign() writes a second header before the aligned block, and leaves the first. */
    for (uint64_t alignment = 2 * CHUNK_HEADER; alignment <= SMALLEST_PAGE_SIZE; alignment *= 2) {
        if (!offset && mapping_size(search, start, alignment - CHUNK_HEADER) == size)
            offset = alignment - CHUNK_HEADER;
    }
    search->is_after_fence = false;
    *next = start + size;
    return vector_push(&search->map->spans, (struct span){.start = start + offset,
                                                          .end = *next,
                                                          .header = *next,
                                                          .allocator = ALLOCATOR_MALLOC});
}

/* mimalloc reserves a gigabyte ahead, which gcore writes out as zeros. */
static bool is_unused_segment(const struct glibc_search *search, address_t start)
{
    const uint8_t *bytes =
        search->map->uses_mimalloc && start % MIMALLOC_SEGMENT_ALIGNMENT == 0 &&
                search->limit - start >= MIMALLOC_SEGMENT_ALIGNMENT
            ? extents_peek(&search->map->extents, start, MIMALLOC_SEGMENT_ALIGNMENT)
            : NULL;
    return bytes && !load_word(bytes) && !load_word(bytes + WORD);
}

static bool try_page(struct glibc_search *search, address_t start, address_t *next)
{
    if (is_unused_segment(search, start))
        *next = start + MIMALLOC_SEGMENT_ALIGNMENT;
    return (start % PROGRESS_INTERVAL || progress_report(target_progress(search->python->target),
                                                         "finding malloc's heaps", 0, 0)) &&
           (*next || try_thread_heap(search, start, next)) &&
           (*next || try_mapped_chunk(search, start, next));
}

static bool search_stretch(struct window stretch, void *context)
{
    struct glibc_search *search = context;
    address_t end = stretch.start + stretch.size;
    search->at = max_u64(search->at, stretch.start);
    while (search->at < end) {
        /* After a foreign sbrk(), the main heap goes on wherever that left the break. */
        uint64_t step = search->is_after_fence ? BLOCK_ALIGNMENT : SMALLEST_PAGE_SIZE;
        address_t at = align_up(search->at, step);
        address_t next = 0;
        if (at >= end || at < search->at || end - at < step)
            break;
        if ((at % SMALLEST_PAGE_SIZE == 0 && !try_page(search, at, &next)) ||
            (!next && !try_heap(search, at, search->limit, &next)))
            return false;
        search->at = next ? next : at + step;
    }
    return true;
}

bool glibc_find_spans(struct glibc_search *search, address_t end)
{
    bool searched = extents_visit(&search->map->extents, search->at, end, search_stretch, search);
    search->at = max_u64(search->at, end);
    return searched;
}
