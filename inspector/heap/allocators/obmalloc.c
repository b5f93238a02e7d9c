/* CPython's allocator for small blocks: Objects/obmalloc.c. */
#include "heap/allocators/allocators.h"
#include "object/interpreters.h"
#include "target/modules/module.h"

enum {
    FEWEST_ARENAS = 16, /* the table starts with this many entries, and doubles */
    FEWEST_POOLS = 63,  /* an arena loses one pool if it is not aligned */
    MOST_POOLS = 512,
    LARGEST_POOL = 1 << 16,
};

static bool peek_view(const struct allocator_map *map, address_t address, struct shape shape,
                      struct view *view)
{
    *view = (struct view){address, extents_peek(&map->extents, address, shape.size)};
    return view->bytes != NULL;
}

static bool has_pool_count(const struct layout *layout, struct view arena)
{
    uint64_t count = view_get(arena, layout->obmalloc_arena.pool_count);
    return count >= FEWEST_POOLS && count <= MOST_POOLS;
}

/*
 * An arena is a power of two in size, and holds its carved pools. Without this, `usedpools` passes
 * for the table where addresses have 39 bits: their upper halves look like counts.
 */
static bool has_arena_extent(const struct layout *layout, struct view arena, uint32_t pool_size)
{
    address_t start = view_get(arena, layout->obmalloc_arena.start);
    uint64_t carved = view_get(arena, layout->obmalloc_arena.carved_end) - start;
    uint64_t count = view_get(arena, layout->obmalloc_arena.pool_count) + (start % pool_size != 0);
    return has_pool_count(layout, arena) && !(count & (count - 1)) && carved >= pool_size &&
           carved <= count * pool_size;
}

/* Returns the arena's pool size if its last pool points back at this table entry; else 0. */
static uint32_t prove_arena(const struct layout *layout, const struct allocator_map *map,
                            struct view arena, uint64_t index)
{
    address_t start = view_get(arena, layout->obmalloc_arena.start);
    address_t end = view_get(arena, layout->obmalloc_arena.carved_end);
    for (uint32_t size = SMALLEST_PAGE_SIZE; start && size <= LARGEST_POOL; size *= 2) {
        struct view pool;
        if (end % size == 0 && has_arena_extent(layout, arena, size) &&
            peek_view(map, end - size, layout->obmalloc_pool.shape, &pool) &&
            view_get(pool, layout->obmalloc_pool.arena_index) == index &&
            size - view_get(pool, layout->obmalloc_pool.last_offset) - 1 < LARGEST_POOL_BLOCK &&
            view_get(pool, layout->obmalloc_pool.size_index) < LARGEST_POOL_BLOCK / WORD &&
            view_get(pool, layout->obmalloc_pool.carved_size) - 1 < size)
            return size;
    }
    return 0;
}

static uint32_t prove_table(const struct layout *layout, const struct allocator_map *map,
                            address_t table)
{
    struct shape shape = layout->obmalloc_arena.shape;
    struct view arena;
    uint32_t pool_size = 0;
    if (table % WORD || !peek_view(map, table, shape, &arena) || !has_pool_count(layout, arena))
        return 0;
    for (uint64_t i = 0; i < FEWEST_ARENAS && !pool_size; i++) {
        if (peek_view(map, table + i * shape.size, shape, &arena))
            pool_size = prove_arena(layout, map, arena, i);
    }
    return pool_size;
}

/* An empty arena is unmapped before its entry is cleared, and threads often stop at that call. */
static bool add_arena(struct python *python, struct allocator_map *map, struct view arena)
{
    const struct layout *layout = python->layout;
    address_t start = view_get(arena, layout->obmalloc_arena.start);
    if (!start || !has_pool_count(layout, arena) || !target_maps(python->target, start))
        return true;
    struct span span = {.start = align_up(start, map->pool_size),
                        .header = arena.address,
                        .allocator = ALLOCATOR_OBMALLOC};
    span.end = span.start + view_get(arena, layout->obmalloc_arena.pool_count) * map->pool_size;
    return view_get(arena, layout->obmalloc_arena.carved_end) - span.start >
               span.end - span.start ||
           span.end < span.start || vector_push(&map->spans, span);
}

/* A table of unknown length ends at the first power of two whose entry is no arena. */
static bool add_table(struct python *python, struct allocator_map *map, address_t table,
                      uint64_t length)
{
    const struct layout *layout = python->layout;
    struct shape shape = layout->obmalloc_arena.shape;
    uint32_t pool_size = prove_table(layout, map, table);
    struct view arena;
    if (!pool_size || (map->pool_size && map->pool_size != pool_size))
        return true;
    map->pool_size = pool_size;
    for (uint64_t i = 0;
         (!length || i < length) && peek_view(map, table + i * shape.size, shape, &arena); i++) {
        bool may_end = !length && i >= FEWEST_ARENAS && !(i & (i - 1));
        bool was_freed =
            !view_get(arena, layout->obmalloc_arena.start) && has_pool_count(layout, arena);
        if (may_end && !was_freed && !prove_arena(layout, map, arena, i))
            break;
        if (!add_arena(python, map, arena))
            return false;
    }
    return true;
}

/* From 3.12 each interpreter contains obmalloc's state, or points to it. */
static bool add_interpreters(struct python *python, struct allocator_map *map)
{
    const struct layout *layout = python->layout;
    address_t interpreter = 0;
    address_t previous_table = 0;
    if (!python_first_interpreter(python, &interpreter))
        return false;
    for (unsigned count = 0; interpreter && count < MAX_INTERPRETERS; count++) {
        address_t state = interpreter + layout->obmalloc_owner.state.offset;
        address_t table = 0;
        uint64_t length = 0;
        if ((!layout->obmalloc_owner.arenas_in_place.present &&
             !read_word(python, state, &state)) ||
            (state && (!read_field(python, state, layout->obmalloc.arenas, &table) ||
                       !read_field(python, state, layout->obmalloc.arena_count, &length))) ||
            (length && table != previous_table && !add_table(python, map, table, length)) ||
            !read_field(python, interpreter, layout->interpreter_state.next, &interpreter))
            return false;
        previous_table = table;
    }
    return true;
}

/* Before 3.12 a static variable points to the table, and a stripped binary does not name it. */
static bool search_variables(struct python *python, struct allocator_map *map)
{
    const struct layout *layout = python->layout;
    address_t low = module_start(layout->interpreter);
    vector_for_each (window, &map->extents.windows) {
        address_t end = window->start + window->size;
        for (address_t at = max_u64(window->start, low); at + WORD <= end; at += WORD) {
            bool starts_page = at % SMALLEST_PAGE_SIZE == 0;
            if (starts_page && target_module_at(python->target, at) != layout->interpreter)
                return true;
            address_t table = load_word(window->bytes + (at - window->start));
            if (table && prove_table(layout, map, table))
                return add_table(python, map, table, 0);
        }
    }
    return true;
}

bool obmalloc_find_spans(struct python *python, struct allocator_map *map)
{
    const struct layout *layout = python->layout;
    if (layout->obmalloc_pool.shape.is_unproved || layout->obmalloc_arena.shape.is_unproved)
        return fail_unproved(python);
    if (!layout->obmalloc_pool.shape.size || !layout->obmalloc_arena.shape.size)
        return true;
    struct field state = layout->obmalloc_owner.state;
    address_t newest = 0;
    /* The main interpreter's state is static, so it can be found without that offset. */
    if (state.is_unproved && python_first_interpreter(python, &newest) &&
        newest != python->interpreter)
        return fail_unproved(python);
    bool searched = state.present && !state.is_unproved && python->interpreter
                        ? add_interpreters(python, map)
                        : search_variables(python, map);
    return searched || error_is_damage();
}

bool obmalloc_read_pool(struct python *python, const struct allocator_map *map,
                        const struct span *span, struct pool *pool)
{
    const struct layout *layout = python->layout;
    struct view arena;
    struct view view;
    pool->end = pool->start + map->pool_size;
    if (peek_view(map, span->header, layout->obmalloc_arena.shape, &arena) &&
        pool->start >= view_get(arena, layout->obmalloc_arena.carved_end))
        return true;
    if (!read_view(python, pool->start, layout->obmalloc_pool.shape, &view))
        return false;
    if (!view_get(view, layout->obmalloc_pool.used))
        return true;

    uint64_t header_size = align_up(layout->obmalloc_pool.shape.size, BLOCK_ALIGNMENT);
    uint64_t block_size = map->pool_size - view_get(view, layout->obmalloc_pool.last_offset);
    uint64_t carved_size = view_get(view, layout->obmalloc_pool.carved_size);
    if (!block_size || block_size > LARGEST_POOL_BLOCK || block_size % WORD ||
        carved_size < header_size || carved_size > map->pool_size)
        return fail_at(ERROR_CORRUPT, pool->start,
                       "the header of the allocator's pool at " ADDRESS " is damaged", pool->start);
    pool->first = pool->start + header_size;
    pool->block_size = block_size;
    pool->carved = (uint32_t)((carved_size - header_size) / block_size);
    pool->free[0] = view_get(view, layout->obmalloc_pool.first_free);
    return true;
}

bool obmalloc_pool_around(struct python *python, address_t address, struct pool *pool)
{
    const struct layout *layout = python->layout;
    struct shape shape = layout->obmalloc_pool.shape;
    for (uint32_t size = SMALLEST_PAGE_SIZE; shape.size && size <= LARGEST_POOL; size *= 2) {
        struct view view;
        *pool = (struct pool){.start = address & ~(address_t)(size - 1)};
        if (!read_view(python, pool->start, shape, &view))
            return false;
        uint64_t block_size = size - view_get(view, layout->obmalloc_pool.last_offset);
        uint64_t steps = view_get(view, layout->obmalloc_pool.size_index) + 1;
        if ((block_size == steps * BLOCK_ALIGNMENT || block_size == steps * WORD) &&
            obmalloc_read_pool(python, &(struct allocator_map){.pool_size = size},
                               &(struct span){0}, pool))
            return pool->carved &&
                   pool->first + pool->carved * block_size ==
                       pool->start + view_get(view, layout->obmalloc_pool.carved_size);
    }
    return false;
}
