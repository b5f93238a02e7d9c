/* Checks that an object fits its block, and that its buffers fit theirs. */
#include "heap/audit/checks.h"
#include "heap/size.h"
#include "object/children.h"
#include "object/dict.h"

struct size_check {
    struct worker *worker;
    struct recent_pools *recent;
    const struct kind *kind;
    address_t owner;
};

static inline bool pool_covers(const struct pool *pool, address_t address)
{
    return address - pool->first < pool->carved * pool->block_size;
}

/* Returns the bytes from the address to the end of its block; 0 outside the allocators. */
static uint64_t room_at(const struct size_check *check, address_t address)
{
    struct worker *worker = check->worker;
    const struct allocator_map *map = &worker->heap->map;
    unsigned shift = map->pool_size ? (unsigned)__builtin_ctz(map->pool_size) : 16;
    struct pool *pool = &check->recent->pools[(address >> shift) % COUNT_OF(check->recent->pools)];
    if (!pool_covers(pool, address)) {
        struct block block;
        if (!allocator_block_at(worker->python, map, address, &block))
            return 0;
        *pool = block.pool;
    }
    uint64_t offset = address - pool->first;
    return pool->block_size -
           (pool->carved == 1 ? offset : (uint32_t)offset % (uint32_t)pool->block_size);
}

static bool check_fit(const struct size_check *check, address_t start, uint64_t size,
                      const char *what)
{
    uint64_t room = room_at(check, start);
    if (room)
        return size <= room ||
               fail_at(ERROR_CORRUPT, check->owner,
                       "%s %" PRIu64 " bytes, but the block at " ADDRESS " has room for %" PRIu64,
                       what, size, start, room);
    return !size || target_maps(check->worker->python->target, start + size - 1) ||
           fail_at(ERROR_CORRUPT, check->owner,
                   "%s %" PRIu64 " bytes at " ADDRESS ", more than is mapped there", what, size,
                   start);
}

static bool check_buffer(struct block_visitor *visitor, address_t address, uint64_t size)
{
    return check_fit(visitor->context, address, size, "its buffer claims");
}

/* Reads the capacity of a set, a bytearray or a dict, whose kinds do not check it. */
static bool read_capacity(struct python *python, struct object object, uint64_t *capacity)
{
    const struct layout *layout = python->layout;
    enum kind_id kind = object.type->kind_id;
    struct dict_cursor cursor;
    if (kind == KIND_SET)
        return read_field(python, object.address, layout->set.mask, capacity);
    if (kind == KIND_BYTEARRAY)
        return read_field(python, object.address, layout->bytearray.allocated, capacity);
    if (!dict_open_object(python, object, &cursor))
        return false;
    *capacity = cursor.entry_count;
    return true;
}

static bool check_length(struct python *python, struct object object)
{
    const struct kind *kind = object.type->kind;
    uint64_t length = 0;
    uint64_t capacity = 0;
    if (object.type->kind_id != KIND_SET && object.type->kind_id != KIND_BYTEARRAY &&
        !kind->is_dict)
        return true;
    return kind->length(python, object, &length) && read_capacity(python, object, &capacity) &&
           (length <= capacity ||
            fail_at(ERROR_CORRUPT, object.address,
                    "it claims %" PRIu64 " items but has places for %" PRIu64, length, capacity));
}

/* Other C types may give ob_size any meaning, and need not own their buffers. */
static inline bool has_counted_items(enum kind_id kind)
{
    return kind == KIND_STR || kind == KIND_INTEGER || kind == KIND_TUPLE || kind == KIND_BYTES ||
           kind == KIND_BYTE_STRING;
}

static inline bool has_own_buffer(struct object object)
{
    enum kind_id kind = object.type->kind_id;
    return is_dict(object) || kind == KIND_LIST || kind == KIND_SET || kind == KIND_BYTEARRAY ||
           kind == KIND_STR || kind == KIND_ARRAY || kind == KIND_DEQUE;
}

static bool check_sizes(struct size_check *check, const struct heap_object *found)
{
    struct python *python = check->worker->python;
    const struct kind *kind = check->kind;
    uint64_t size = 0;
    if (has_counted_items(found->object.type->kind_id) &&
        !(size_in_block(python, found, &size) &&
          check_fit(check, found->object.address - found->profile->prefix, size, "it claims")))
        return false;
    return !has_own_buffer(found->object) || !kind->blocks ||
           (kind->blocks(python, found->object, &(struct block_visitor){check_buffer, check}) &&
            check_length(python, found->object));
}

bool sizes_examine(struct worker *worker, const struct heap_object *found,
                   struct recent_pools *recent, struct text *fault)
{
    struct object object = found->object;
    struct size_check check = {worker, recent, object.type->kind, object.address};
    if (check_sizes(&check, found))
        return true;
    struct error error = *error_last();
    bool is_unmapped =
        error.code == ERROR_MISSING && !target_maps(worker->python->target, error.address);
    if (error.code != ERROR_CORRUPT && !is_unmapped)
        return heap_recover(worker->heap);
    text_printf(fault, "this %s ", type_name(worker->python, object.type));
    if (is_unmapped)
        text_printf(fault, "keeps its items at " ADDRESS ", where nothing is mapped",
                    error.address);
    else
        text_printf(fault, "has an impossible size: %s", error.message);
    return text_check(fault);
}
