#include "heap/recognize.h"

enum {
    LOWEST_ADDRESS = 1 << 16,
    DEBUG_HEADER_SIZE = 2 * WORD,
};

/* Objects/obmalloc.c: after a big-endian size come a letter for the API and seven guard bytes. */
#define DEBUG_GUARD UINT64_C(0xfdfdfdfdfdfdfd)
#define OLD_DEBUG_GUARD UINT64_C(0xfbfbfbfbfbfbfb)

/* A count shares its word with flags, from 3.14, only above this. */
#define REFCOUNT_BITS ((UINT64_C(1) << 48) - 1)

static const uint8_t *peek_type(struct worker *worker, address_t address)
{
    return address % WORD || address < LOWEST_ADDRESS
               ? NULL
               : extents_peek(&worker->heap->survey.extents, address,
                              worker->python->layout->type.shape.size);
}

struct profile *recognize_type(struct worker *worker, address_t word)
{
    const struct layout *layout = worker->python->layout;
    struct profile *known = address_map_get(&worker->profiles, word);
    if (known)
        return known;
    /* Most words are no types, and to fail at loading one costs a message. */
    const uint8_t *type = peek_type(worker, word);
    const uint8_t *metatype =
        type ? peek_type(worker, load_word(type + layout->object.type.offset)) : NULL;
    return metatype && load_word(metatype + layout->type.flags.offset) & TYPE_FLAG_TYPE_SUBCLASS
               ? profile_load(worker, word)
               : NULL;
}

/* Where a binary is loaded low, an array of pointers can pass for a count and a type. */
static bool points_to_header(struct worker *worker, uint64_t count)
{
    const struct layout *layout = worker->python->layout;
    if (count < LOWEST_ADDRESS || count % WORD)
        return false;
    const uint8_t *header =
        extents_peek(&worker->heap->survey.extents, count, layout->object.shape.size);
    return header && recognize_type(worker, load_word(header + layout->object.type.offset));
}

static inline struct profile *live_profile(struct worker *worker, const uint8_t *header)
{
    const struct python *python = worker->python;
    const struct layout *layout = python->layout;
    address_t type = load_word(header + layout->object.type.offset);
    if (python->features.free_threaded)
        return refcount_of(python, (struct view){.bytes = header}).alive
                   ? recognize_type(worker, type)
                   : NULL;

    uint64_t count = load_word(header + layout->object.refcount.offset) & REFCOUNT_BITS;
    if (!count || count >= MAX_REFCOUNT)
        return NULL;
    struct profile *profile = recognize_type(worker, type);
    return profile && !points_to_header(worker, count) ? profile : NULL;
}

struct profile *recognize_header(struct worker *worker, const uint8_t *header)
{
    return live_profile(worker, header);
}

bool recognize_payload(struct payload *payload)
{
    /* A large block is wrapped twice: once as an object, and again as raw memory. */
    char api = 'o';
    while (payload->size > DEBUG_HEADER_SIZE) {
        uint64_t guard = load_word(payload->bytes + WORD) >> 8;
        if (guard != DEBUG_GUARD && guard != OLD_DEBUG_GUARD)
            break;
        api = (char)payload->bytes[WORD];
        *payload = (struct payload){
            payload->start + DEBUG_HEADER_SIZE,
            min_u64(__builtin_bswap64(load_word(payload->bytes)),
                    payload->size - DEBUG_HEADER_SIZE),
            payload->bytes + DEBUG_HEADER_SIZE,
        };
    }
    return api == 'o';
}

/* None, then the GC head, then that and the pre-header; each as far as the build has it. */
static inline uint32_t next_prefix(const struct python *python, uint32_t prefix)
{
    uint32_t gc_head = python->features.free_threaded ? 0 : python->layout->gc_head.shape.size;
    if (prefix < gc_head)
        return gc_head;
    return prefix == gc_head && python->features.values != VALUES_NONE ? gc_head + PREHEADER_SIZE
                                                                       : UINT32_MAX;
}

bool recognize_object(struct worker *worker, struct payload payload, struct heap_object *found)
{
    const struct python *python = worker->python;
    uint64_t header_size = python->layout->object.shape.size;
    for (uint32_t prefix = 0; prefix + header_size <= payload.size && prefix != UINT32_MAX;
         prefix = next_prefix(python, prefix)) {
        struct profile *profile = live_profile(worker, payload.bytes + prefix);
        if (profile && profile->prefix == prefix) {
            found->object = (struct object){payload.start + prefix, profile->type};
            found->profile = profile;
            found->header = payload.bytes + prefix;
            return true;
        }
    }
    return false;
}

/* Its count is 0 or, from 3.14, the link to another of its type. */
struct profile *recognize_spare(struct worker *worker, struct payload payload)
{
    const struct python *python = worker->python;
    const struct layout *layout = python->layout;
    uint64_t header_size = layout->object.shape.size;
    for (uint32_t prefix = 0; prefix + header_size <= payload.size && prefix != UINT32_MAX;
         prefix = next_prefix(python, prefix)) {
        address_t type = load_word(payload.bytes + prefix + layout->object.type.offset);
        address_t link = load_word(payload.bytes + prefix + layout->object.refcount.offset);
        struct profile *profile = recognize_type(worker, type);
        if (!profile || profile->prefix != prefix || profile->owns_type)
            continue;
        const uint8_t *next = extents_peek(&worker->heap->survey.extents, link, header_size);
        if (!link || (next && load_word(next + layout->object.type.offset) == type &&
                      !object_set_has(worker->heap->objects, link)))
            return profile;
    }
    return NULL;
}
