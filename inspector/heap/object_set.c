#include "heap/object_set.h"

#include "base/error.h"

struct object_set *object_set_create(void)
{
    struct object_set *set = calloc(1, sizeof *set);
    if (set)
        pthread_mutex_init(&set->lock, NULL);
    else
        (void)fail_no_memory();
    return set;
}

void object_set_destroy(struct object_set *set)
{
    if (!set)
        return;
    vector_for_each (tile, &set->tiles) {
        free(set->tables[(*tile)->start >> 32]);
        set->tables[(*tile)->start >> 32] = NULL;
        free(*tile);
    }
    vector_free(&set->tiles);
    pthread_mutex_destroy(&set->lock);
    free(set);
}

/* On success the set owns the tile. */
static bool place_tile(struct object_set *set, struct tile *tile)
{
    struct tile **known = set->tables[tile->start >> 32];
    struct tile **table = known ? known : calloc(TILES_PER_TABLE, sizeof *table);
    if (!table || !vector_push(&set->tiles, tile)) {
        free(known ? NULL : table);
        return fail_no_memory();
    }
    __atomic_store_n(&table[(uint32_t)tile->start / TILE_SIZE], tile, __ATOMIC_RELEASE);
    __atomic_store_n(&set->tables[tile->start >> 32], table, __ATOMIC_RELEASE);
    return true;
}

static struct tile *make_tile(struct object_set *set, address_t address)
{
    struct tile *tile = allocate_zeroed(sizeof *tile);
    if (!tile)
        return NULL;
    tile->start = address - address % TILE_SIZE;
    if (place_tile(set, tile))
        return tile;
    free(tile);
    return NULL;
}

struct tile *object_set_add_tile(struct object_set *set, address_t address)
{
    if (address >> 32 >= TILE_TABLES) {
        error_set(ERROR_UNSUPPORTED, address,
                  "the object at " ADDRESS " lies above the 48 bits that obhead can index",
                  address);
        return NULL;
    }
    pthread_mutex_lock(&set->lock);
    struct tile *tile = object_set_tile(set, address);
    if (!tile)
        tile = make_tile(set, address);
    pthread_mutex_unlock(&set->lock);
    return tile;
}

bool object_set_has_any(const struct object_set *set, const struct object_set *except,
                        address_t start, address_t end)
{
    while (start < end && start >> 32 < TILE_TABLES) {
        struct tile *tile = object_set_tile(set, start);
        struct tile *excepted = tile && except ? object_set_tile(except, start) : NULL;
        uint64_t step = set->tables[start >> 32] ? TILE_SIZE : UINT64_C(1) << 32;
        address_t stop = min_u64(align_up(start + 1, step), end);
        for (address_t next = 0; tile && start < stop; start = next) {
            uint32_t bits = tile_cell_of(tile, start)->bits & -tile_bit_of(start);
            next = align_up(start + 1, TILE_CELL_SIZE);
            bits &= excepted ? ~tile_cell_of(excepted, start)->bits : UINT32_MAX;
            if (bits & (next > stop ? tile_bit_of(stop) - 1 : UINT32_MAX))
                return true;
        }
        start = stop;
    }
    return false;
}

bool object_set_merge(struct object_set *set, struct object_set *other)
{
    for (; other->tiles.count; other->tiles.count--) {
        struct tile *added = other->tiles.items[other->tiles.count - 1];
        struct tile *tile = object_set_tile(set, added->start);
        free(other->tables[added->start >> 32]);
        other->tables[added->start >> 32] = NULL;
        if (!tile && !place_tile(set, added))
            return false;
        for (size_t i = 0; tile && i < COUNT_OF(tile->cells); i++)
            tile->cells[i].bits |= added->cells[i].bits;
        free(tile ? added : NULL);
    }
    return true;
}

void object_set_remove(struct object_set *set, address_t address)
{
    tile_cell_of(object_set_tile(set, address), address)->bits &= ~tile_bit_of(address);
}

static int compare_tiles(const void *left, const void *right)
{
    const struct tile *first = *(struct tile *const *)left;
    const struct tile *second = *(struct tile *const *)right;
    return compare_u64(first->start, second->start);
}

bool object_set_number(struct object_set *set)
{
    uint32_t count = 0;
    vector_sort(&set->tiles, compare_tiles);
    vector_for_each (tile, &set->tiles) {
        for (size_t i = 0; i < COUNT_OF((*tile)->cells); i++) {
            (*tile)->cells[i].first = count + 1;
            count += (uint32_t)__builtin_popcount((*tile)->cells[i].bits);
        }
        if (count > MAX_OBJECTS)
            return fail(ERROR_UNSUPPORTED,
                        "the heap has more than the %d objects that obhead can index; take a core "
                        "earlier in the process's life",
                        MAX_OBJECTS);
    }
    set->count = count;
    return true;
}

address_t object_set_address(const struct object_set *set, object_id id)
{
    struct tile *const *tile = set->tiles.items;
    for (size_t count = set->tiles.count; count > 1; count -= count / 2)
        tile += tile[count / 2]->cells[0].first <= id ? count / 2 : 0;
    const struct tile_cell *cell = (*tile)->cells;
    for (size_t count = COUNT_OF((*tile)->cells); count > 1; count /= 2)
        cell += cell[count / 2].first <= id ? count / 2 : 0;
    uint32_t bits = cell->bits;
    for (object_id before = cell->first; before < id; before++)
        bits &= bits - 1;
    return (*tile)->start + (uint64_t)(cell - (*tile)->cells) * TILE_CELL_SIZE +
           (uint64_t)__builtin_ctz(bits) * sizeof(address_t);
}
