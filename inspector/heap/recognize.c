#include "heap/recognize.h"

struct payload payload_read_saved(struct python *python, address_t start, uint64_t size)
{
    size = min_u64(size, -start % SMALLEST_PAGE_SIZE);
    return (struct payload){start, size, size ? read_bytes(python, start, size) : NULL};
}

/* Peeks at a type up to its flags, which are never 0. A type may span two segments of a core. */
static const uint8_t *peek_type(struct worker *worker, address_t address)
{
    const struct extents *extents = &worker->heap->map.extents;
    uint64_t size = worker->python->layout->type.flags.offset + WORD;
    if (address % WORD || address < LOWEST_ADDRESS)
        return NULL;
    const uint8_t *bytes = extents_peek(extents, address, size);
    bool is_split = !bytes && -address % SMALLEST_PAGE_SIZE < size &&
                    extents_peek(extents, address, 1) &&
                    extents_peek(extents, address + size - 1, 1);
    return is_split ? read_bytes(worker->python, address, size) : bytes;
}

struct profile *recognize_new_type(struct worker *worker, address_t word)
{
    const struct layout *layout = worker->python->layout;
    /* Most words are not types, and a failed load would format an error message. */
    const uint8_t *type = peek_type(worker, word);
    const uint8_t *metatype =
        type ? peek_type(worker, load_word(type + layout->object.type.offset)) : NULL;
    return metatype && load_word(metatype + layout->type.flags.offset) & TYPE_FLAG_TYPE_SUBCLASS
               ? profile_load(worker->python, &worker->profiles, word)
               : NULL;
}

bool recognize_pointer_to_header(struct worker *worker, uint64_t word)
{
    const uint8_t *header = extents_peek(&worker->heap->map.extents, word, worker->header.size);
    return header && recognize_type(worker, load_word(header + worker->header.type_offset));
}

/* An object on a free list has a count of 0 or, from 3.14, a link to the next. Where objects have
 * pages to themselves, as in a free-threaded build, the block can hold nothing else. */
struct profile *recognize_spare(struct worker *worker, struct payload payload)
{
    const struct header_form *header = &worker->header;
    for (const uint64_t *prefix = worker->header.prefixes;
         *prefix + worker->header.size <= payload.size; prefix++) {
        address_t type = load_word(payload.bytes + *prefix + header->type_offset);
        address_t link = load_word(payload.bytes + *prefix + header->count_offset);
        struct profile *profile = recognize_type(worker, type);
        if (!profile || profile->prefix != *prefix || profile->owns_type)
            continue;
        const uint8_t *next = extents_peek(&worker->heap->map.extents, link, header->size);
        if (!link || worker->python->features.free_threaded ||
            (next && load_word(next + header->type_offset) == type &&
             !object_set_has(worker->heap->objects, link)))
            return profile;
    }
    return NULL;
}

bool recognize_bare_type(struct worker *worker, const struct profile *metatype,
                         const uint8_t *bytes, uint64_t size)
{
    const struct layout *layout = worker->python->layout;
    return metatype->type->flags & TYPE_FLAG_TYPE_SUBCLASS && size >= layout->type.shape.size &&
           (load_word(bytes + layout->type.flags.offset) & (TYPE_FLAG_HEAP | TYPE_FLAG_READY)) ==
               TYPE_FLAG_READY;
}
