#include "heap/native/native.h"

#include "object/class.h"

static struct native_block *covering(struct native_block *block, address_t address)
{
    return block && address - block->start < block->size ? block : NULL;
}

static struct native_block *search(struct native_block *blocks, size_t count, address_t address)
{
    return covering(
        last_at_most(blocks, count, sizeof *blocks, offsetof(struct native_block, start), address),
        address);
}

struct native_block *native_block_at(const struct native *native, address_t address)
{
    struct native_block *blocks = native->blocks.items;
    size_t allocated = native->allocated_count;
    object_id last = object_set_last_in_tile(native->starts, address);
    struct native_block *block =
        last ? covering(&blocks[last - 1], address) : search(blocks, allocated, address);
    return block || allocated == native->blocks.count
               ? block
               : search(blocks + allocated, native->blocks.count - allocated, address);
}

uint64_t native_package_of_type(struct python *python, const struct type *type)
{
    uint64_t hash = 1;
    while (type->base && !type_is_from_c(python, type))
        type = type->base;
    for (const char *at = type->c_name; *at && *at != '.'; at++)
        hash = hash_mix(hash, (uint8_t)*at);
    return hash;
}

size_t native_first_pointer(const struct native *native, object_id holder)
{
    if (native_is_block(native, holder))
        return native_block(native, holder)->first_pointer;
    size_t low = 0;
    for (size_t high = native->pointers.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (native->pointers.items[middle].holder < holder)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

bool native_intern_name(struct native *native, enum name_kind kind, const struct text *text,
                        uint32_t *index)
{
    uint64_t hash = kind;
    for (size_t i = 0; i < text->length; i++)
        hash = hash_mix(hash, (uint8_t)text->bytes[i]);
    uint32_t *known = address_map_get(&native->name_indices, hash);
    if (!known) {
        struct native_name name = {text_keep(text, &native->arena), .kind = kind};
        if (!name.text || !(known = arena_alloc(&native->arena, 1, sizeof *known)))
            return false;
        *known = (uint32_t)native->names.count;
        if (!vector_push(&native->names, name) ||
            !address_map_put(&native->name_indices, hash, known))
            return false;
    }
    *index = *known;
    return true;
}
