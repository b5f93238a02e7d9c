/*
 * Native memory: the allocators' blocks and the anonymous mappings that are no part of an object,
 * and the words that point to them. Blocks are numbered after the objects, as nodes of one graph.
 */
#pragma once

#include "heap/heap.h"
#include "target/footprint.h"

/* What leads to a block. The block goes to the first of these that does, and to no later one. */
enum reach {
    REACH_INSTANCE,
    REACH_MODULE,  /* a module, class or capsule, whose data tends to be a library's own */
    REACH_LIBRARY, /* a binary's variables */
    REACH_OBJECT_OUTSCORED,
    REACH_OBJECT_IN_DOUBT,
    REACH_LIBRARY_IN_DOUBT,
    REACH_NOTHING,
    REACH_UNDECIDED,
};

struct native_block {
    address_t start;
    uint64_t size;
    uint64_t bytes;            /* with malloc's header, and without the untouched pages */
    uint32_t first_pointer;    /* an index in `pointers`, which may be of a later holder */
    uint32_t class;            /* an index in `names`; 0 without a vtable */
    uint32_t origin;           /* likewise: the owner's type, or the library */
    object_id owner;           /* the nearest object that leads to it, or NO_OBJECT */
    object_id parent;          /* the object or block before it on that path */
    uint32_t parent_field;     /* the field of its pointer there */
    uint8_t parent_regularity; /* and its regularity */
    uint8_t reach;             /* an enum reach */
    bool is_root : 1;          /* a library's variable holds it, or nothing does */
    bool is_data : 1;          /* known to hold no pointers */
    bool is_sampled : 1;       /* parts that look like data were not searched for pointers */
    bool leads_to_object : 1;
};

/* A pointer is followed only to a block that none with more trust leads to. */
enum trust {
    TRUST_FULL,
    TRUST_OUTSCORED, /* sound, but rarer than other pointers to its block, as a list's head is */
    TRUST_DOUBTFUL,
    TRUST_NONE,
};

enum {
    FULL_REGULARITY = 15
};

/* A word of a block or a library that points to a node, or one of an object that points to a block.
 */
struct native_pointer {
    address_t location;
    object_id holder; /* NO_OBJECT in a library's variable */
    object_id target; /* NO_OBJECT if the word points into a mapping, but to no block there */
    uint32_t field;   /* a hash of the holder's type or size, and of the word's offset */
    uint16_t depth;   /* how far into the block it points, up to UINT16_MAX */
    uint8_t reach;    /* the enum reach that it gives, or REACH_UNDECIDED in a block */
    uint8_t trust : 2;
    bool is_among_stale : 1; /* many of its neighbours point to free memory */
    uint8_t regularity : 4;  /* from 0, if few blocks like its holder have such a pointer */
    bool is_edge : 1;
};

enum name_kind {
    NAME_NONE,
    NAME_CLASS,   /* "c10::TensorImpl" */
    NAME_OWNER,   /* "memory of zlib.Compress" */
    NAME_LIBRARY, /* "memory of libxml2.so.2" */
};

struct native_name {
    const char *text;
    enum name_kind kind;
    uint64_t package; /* a hash of the package that an owner's C type is from; else 0 */
};

struct native {
    struct heap *heap;
    const struct residency *residency;
    object_id first_id;

    /* The allocators' blocks in order of address, and then the parts of mappings likewise. */
    VECTOR(struct native_block) blocks;
    size_t allocated_count;
    struct object_set *starts; /* of the allocators' blocks */

    VECTOR(struct native_pointer) pointers; /* by holder */
    struct address_map filled_words;        /* by an object's field: how often it is not 0 */

    VECTOR(struct native_name) names; /* the first is for memory with no known owner */
    struct address_map name_indices;  /* by a hash of the text */
    uint64_t bytes;
    uint64_t held_bytes; /* the part that objects hold */
    struct arena arena;
};

static inline bool native_is_block(const struct native *native, object_id id)
{
    return id >= native->first_id;
}

static inline struct native_block *native_block(const struct native *native, object_id id)
{
    return &native->blocks.items[id - native->first_id];
}

static inline object_id native_id(const struct native *native, const struct native_block *block)
{
    return native->first_id + (object_id)(block - native->blocks.items);
}

/* Returns the index of the block's most specific name. */
static inline uint32_t native_name_index(const struct native_block *block)
{
    return block->class ? block->class : block->origin;
}

static inline const struct native_name *native_name(const struct native *native,
                                                    const struct native_block *block)
{
    return &native->names.items[native_name_index(block)];
}

/* Returns a hash of the package that the type, or else its C base, comes from. */
uint64_t native_package_of_type(struct python *python, const struct type *type);

static inline uint64_t native_package(const struct native *native, const struct native_block *block)
{
    return native->names.items[block->origin].package;
}

/* Returns the block around the address, which may be any number; or NULL. */
struct native_block *native_block_at(const struct native *native, address_t address);

/* Returns the index of the holder's first pointer, or else that of a later holder's. */
size_t native_first_pointer(const struct native *native, object_id holder);

#define native_for_each_pointer(pointer, native, id)                                            \
    for (size_t at_ = native_first_pointer(native, id);                                         \
         at_ < (native)->pointers.count && (native)->pointers.items[at_].holder == (id); at_++) \
        for (struct native_pointer *pointer = &(native)->pointers.items[at_]; pointer;          \
             pointer = NULL)

/* Finds the index of a name, which is added if it is new. */
MUST_CHECK bool native_intern_name(struct native *native, enum name_kind kind,
                                   const struct text *text, uint32_t *index);
