/* A set of object addresses, with an id for each. A tile is the bitmap of 64 KiB of memory. */
#pragma once

#include "base/vector.h"

#include <pthread.h>

/* Ids start at 1, in the order of the addresses. */
typedef uint32_t object_id;
typedef VECTOR(object_id) id_list;

enum {
    NO_OBJECT = 0,
    MAX_OBJECTS = (1 << 29) - 2, /* leaves an edge three bits for its flags */
    TILE_SIZE = 1 << 16,
    TILE_CELL_SIZE = 256,
    TILES_PER_TABLE = 1 << 16,
    TILE_TABLES = 1 << 16,
};

struct tile_cell {
    uint32_t bits;
    object_id first;
};

struct tile {
    address_t start;
    struct tile_cell cells[TILE_SIZE / TILE_CELL_SIZE];
};

struct object_set {
    struct tile **tables[TILE_TABLES]; /* by the address's high half */
    VECTOR(struct tile *) tiles;       /* sorted by object_set_number() */
    uint32_t count;                    /* the last id, after object_set_number() */
    pthread_mutex_t lock;
};

struct object_set *object_set_create(void);
void object_set_destroy(struct object_set *set);

static inline struct tile *object_set_tile(const struct object_set *set, address_t address)
{
    if (address >> 32 >= TILE_TABLES)
        return NULL;
    struct tile **table = __atomic_load_n(&set->tables[address >> 32], __ATOMIC_ACQUIRE);
    return table ? __atomic_load_n(&table[(uint32_t)address / TILE_SIZE], __ATOMIC_ACQUIRE) : NULL;
}

static inline struct tile_cell *tile_cell_of(struct tile *tile, address_t address)
{
    return &tile->cells[address % TILE_SIZE / TILE_CELL_SIZE];
}

static inline uint32_t tile_bit_of(address_t address)
{
    return UINT32_C(1) << (address % TILE_CELL_SIZE / sizeof address);
}

struct tile *object_set_add_tile(struct object_set *set, address_t address);

/* Returns the address's cell, or NULL without memory. Only a cell's sole user may write to it. */
static inline struct tile_cell *object_set_make_cell(struct object_set *set, address_t address)
{
    struct tile *tile = object_set_tile(set, address);
    return tile || (tile = object_set_add_tile(set, address)) ? tile_cell_of(tile, address) : NULL;
}

/* Adds the objects at these bits of the address's cell. Several threads may add at once. */
MUST_CHECK static inline bool object_set_add(struct object_set *set, address_t address,
                                             uint32_t bits)
{
    struct tile_cell *cell = object_set_make_cell(set, address);
    if (cell)
        __atomic_fetch_or(&cell->bits, bits, __ATOMIC_RELAXED);
    return cell != NULL;
}

/* Whether the set has the address, which may be any number. */
static inline bool object_set_has(const struct object_set *set, address_t address)
{
    struct tile *tile = address % sizeof address ? NULL : object_set_tile(set, address);
    return tile && tile_cell_of(tile, address)->bits & tile_bit_of(address);
}

/* Whether the set has an address in the range that `except`, which may be NULL, lacks. */
bool object_set_has_any(const struct object_set *set, const struct object_set *except,
                        address_t start, address_t end);

/* Takes over all addresses of `other`, which can then only be destroyed. */
MUST_CHECK bool object_set_merge(struct object_set *set, struct object_set *other);

/* Removes an address that the set has. */
void object_set_remove(struct object_set *set, address_t address);

/* Gives the objects their ids, which hold until the set changes. */
MUST_CHECK bool object_set_number(struct object_set *set);

/* Returns the id of the object at the address, which may be any number; or NO_OBJECT. */
static inline object_id object_set_id(const struct object_set *set, address_t address)
{
    struct tile *tile = address % sizeof address ? NULL : object_set_tile(set, address);
    if (!tile)
        return NO_OBJECT;
    struct tile_cell cell = *tile_cell_of(tile, address);
    uint32_t bit = tile_bit_of(address);
    return cell.bits & bit ? cell.first + (object_id)__builtin_popcount(cell.bits & (bit - 1))
                           : NO_OBJECT;
}

/* Returns the id of the last object at or before the address; NO_OBJECT if there is none, or if the
 * set has nothing in the address's tile. */
static inline object_id object_set_last_in_tile(const struct object_set *set, address_t address)
{
    struct tile *tile = object_set_tile(set, address);
    if (!tile)
        return NO_OBJECT;
    struct tile_cell cell = *tile_cell_of(tile, address);
    return cell.first - 1 +
           (object_id)__builtin_popcount(cell.bits & (2 * tile_bit_of(address) - 1));
}

/* Finds an id's address by binary search. To visit many objects, walk the tiles instead. */
address_t object_set_address(const struct object_set *set, object_id id);
