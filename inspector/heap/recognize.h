/* Tells an object's header from other bytes. Much is inline, because it runs for every block. */
#pragma once

#include "heap/heap.h"

enum {
    LOWEST_ADDRESS = 1 << 16,
    DEBUG_HEADER_SIZE = 2 * WORD,
};

/* Objects/obmalloc.c: after a big-endian size come a letter for the API and seven guard bytes. */
#define DEBUG_GUARD UINT64_C(0xfdfdfdfdfdfdfd)
#define OLD_DEBUG_GUARD UINT64_C(0xfbfbfbfbfbfbfb)

/* A count shares its word with flags, from 3.14, only above this. */
#define REFCOUNT_BITS ((UINT64_C(1) << 48) - 1)

struct profile *recognize_new_type(struct worker *worker, address_t word);
bool recognize_pointer_to_header(struct worker *worker, uint64_t word);

/* Returns the profile of the type that a word points to; else NULL, with no error. */
static inline struct profile *recognize_type(struct worker *worker, address_t word)
{
    if (word % WORD || word < LOWEST_ADDRESS)
        return NULL;
    struct profile *known = address_map_get(&worker->profiles.by_type, word);
    return known ? known : recognize_new_type(worker, word);
}

/* Returns the profile of the live object whose header this is, or NULL. */
__attribute__((always_inline)) static inline struct profile *recognize_header(struct worker *worker,
                                                                              const uint8_t *header)
{
    address_t type = load_word(header + worker->header.type_offset);
    if (!worker->header.count_mask)
        return refcount_of(worker->python, (struct view){.bytes = header}).alive
                   ? recognize_type(worker, type)
                   : NULL;

    uint64_t count = load_word(header + worker->header.count_offset) & worker->header.count_mask;
    if (!count || count >= MAX_REFCOUNT)
        return NULL;
    struct profile *profile = recognize_type(worker, type);
    /* Where a binary is loaded low, an array of pointers can look like a count and a type. */
    bool may_be_pointer = profile && count >= LOWEST_ADDRESS && count % WORD == 0;
    return may_be_pointer && recognize_pointer_to_header(worker, count) ? NULL : profile;
}

/* The part of a block that its owner asked for. */
struct payload {
    address_t start;
    uint64_t size;
    const uint8_t *bytes; /* only the head of a large block */
};

enum {
    BLOCK_HEAD_SIZE = 512 /* holds any prefix, and a type's struct as far as its flags */
};

struct payload payload_read_saved(struct python *python, address_t start, uint64_t size);

/*
 * Reads the head of a block, since the rest may be untouched, left out of a copy, or stored apart
 * in a core. If part of the head is, the payload is shortened; if all, `bytes` is NULL.
 */
static inline struct payload payload_read(struct python *python, address_t start, uint64_t size)
{
    const uint8_t *bytes = read_bytes(python, start, min_u64(size, BLOCK_HEAD_SIZE));
    return bytes ? (struct payload){start, size, bytes} : payload_read_saved(python, start, size);
}

static inline struct payload payload_in_pool(struct python *python, const struct pool *pool,
                                             uint64_t index)
{
    return payload_read(python, pool->first + index * pool->block_size, pool->block_size);
}

/* Strips the debug allocator's header. Returns false if that header says the block is no object. */
static inline bool recognize_payload(struct payload *payload)
{
    /* A large block is wrapped twice: once as an object, and again as raw memory. */
    char api = 'o';
    for (int wraps = 0; wraps < 2 && payload->size > DEBUG_HEADER_SIZE; wraps++) {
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

/* numpy allocates types that are not heap types, and so have no prefix. */
bool recognize_bare_type(struct worker *worker, const struct profile *metatype,
                         const uint8_t *bytes, uint64_t size);

/* Finds the live object that the payload starts with, after its prefix. Does not set the id. */
__attribute__((always_inline)) static inline bool
recognize_object(struct worker *worker, struct payload payload, struct heap_object *found)
{
    for (const uint64_t *prefix = worker->header.prefixes;
         *prefix + worker->header.size <= payload.size; prefix++) {
        const uint8_t *header = payload.bytes + *prefix;
        struct profile *profile = recognize_header(worker, header);
        if (profile && (profile->prefix == *prefix ||
                        (!*prefix && recognize_bare_type(worker, profile, header, payload.size)))) {
            found->object = (struct object){payload.start + *prefix, profile->type};
            found->profile = profile;
            found->header = header;
            return true;
        }
    }
    return false;
}

/* Returns the profile of the dead object that the block keeps on its type's free list, or NULL. */
struct profile *recognize_spare(struct worker *worker, struct payload payload);
