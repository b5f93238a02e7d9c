/* Values are compared by their kind and a hash of 64 bits, of which 8 choose the part. Among ten
 * million values, the chance that even one pair is wrongly taken for equal is 1 in 300,000. */
#include "heap/waste/duplicates.h"

#include "base/hash.h"
#include "heap/size.h"
#include "object/integer.h"
#include "object/string.h"

enum {
    KIND_SHIFT = 56,
    LONG_STRING = 1024, /* bytes; a longer string is read only if another starts alike */
    DEEPEST_TUPLE = 4,
    MOST_NESTED_ITEMS = 256, /* in one value; further tuples within it count by identity */
    ID_BITS = 29,
    CHUNK_VALUES = 128,
};

struct hashed_value {
    uint64_t hash; /* with the kind in its top byte */
    uint64_t id : ID_BITS;
    uint64_t bytes : 64 - ID_BITS;
};

struct value_chunk {
    struct hashed_value values[CHUNK_VALUES];
    const struct value_chunk *earlier;
};

/* The array has room for every object, and what is not used is not touched. */
static inline bool store_value(struct value_store *store, const struct heap *heap, size_t part,
                               struct hashed_value value)
{
    size_t index = store->parts[part].count % CHUNK_VALUES;
    if (!index) {
        if (!store->chunks &&
            !(store->chunks = flat_array(heap->objects->count / CHUNK_VALUES + VALUE_PARTS,
                                         sizeof *store->chunks)))
            return false;
        store->chunks[store->used].earlier = store->parts[part].latest;
        store->parts[part].latest = &store->chunks[store->used++];
    }
    struct hashed_value *slot = &store->parts[part].latest->values[index];
    __builtin_prefetch(slot + CACHE_LINE / sizeof *slot, 1);
    *slot = value;
    store->parts[part].count++;
    return true;
}

/* A walk over one part of every worker's store, which starts with the first two fields alone. */
struct value_cursor {
    const struct duplicates *duplicates;
    size_t part;
    size_t next_store;
    const struct value_chunk *chunk;
    size_t left; /* in the store */
};

/* Returns NULL after the last value. */
static inline const struct hashed_value *next_value(struct value_cursor *cursor)
{
    if (cursor->left && cursor->left % CHUNK_VALUES == 0)
        cursor->chunk = cursor->chunk->earlier;
    while (!cursor->left) {
        if (cursor->next_store == MAX_WORKERS)
            return NULL;
        const struct value_store *store = &cursor->duplicates->workers[cursor->next_store++];
        cursor->chunk = store->parts[cursor->part].latest;
        cursor->left = store->parts[cursor->part].count;
    }
    return &cursor->chunk->values[--cursor->left % CHUNK_VALUES];
}

/* An instance of a subclass may have more state than its value, and is never shared. */
static bool is_value(const struct type *type)
{
    switch (type->kind_id) {
    case KIND_STR:
    case KIND_BYTE_STRING:
    case KIND_BYTES:
    case KIND_MACHINE_INT:
    case KIND_INTEGER:
    case KIND_REAL:
    case KIND_COMPLEX:
    case KIND_TUPLE:
        return type == type->kind_type;
    default:
        return false;
    }
}

struct hasher {
    struct worker *worker;
    uint64_t hash;
    uint64_t nested_items;
    bool reads_all; /* of a long string */
    bool is_cut;
};

static inline bool add_bytes(struct hasher *hasher, address_t address, uint64_t size)
{
    const uint8_t *bytes = read_bytes(hasher->worker->python, address, size);
    if (bytes)
        hasher->hash = hash_bytes(hasher->hash, bytes, size);
    return bytes != NULL;
}

static bool add_string(struct hasher *hasher, struct object object, unsigned depth)
{
    struct characters characters;
    if (!string_characters(hasher->worker->python, object, &characters))
        return false;
    uint64_t size = characters.length * characters.width;
    bool is_cut = size > LONG_STRING && !hasher->reads_all;
    hasher->hash = hash_mix(hasher->hash, is_cut && depth ? object.address : characters.length);
    hasher->is_cut = is_cut && !depth;
    return !size || add_bytes(hasher, characters.data, is_cut ? LONG_STRING : size);
}

static bool add_value(struct hasher *hasher, struct object object, unsigned depth);

static bool add_items(struct hasher *hasher, struct object tuple, unsigned depth)
{
    struct python *python = hasher->worker->python;
    uint64_t length = 0;
    if (!read_count(python, tuple.address, python->layout->var_object.size, &length))
        return false;
    hasher->nested_items += depth ? length : 0;
    if (depth && (depth > DEEPEST_TUPLE || hasher->nested_items > MOST_NESTED_ITEMS)) {
        hasher->hash = hash_mix(hasher->hash, tuple.address);
        return true;
    }
    hasher->hash = hash_mix(hasher->hash, length);
    for (uint64_t i = 0; i < length; i++) {
        struct heap_object item;
        address_t address = 0;
        if (!read_word(python, tuple.address + python->layout->tuple.items.offset + i * WORD,
                       &address))
            return false;
        if (!object_set_has(hasher->worker->heap->objects, address) ||
            !heap_object_open(hasher->worker, address, &item) || !is_value(item.object.type))
            hasher->hash = hash_mix(hasher->hash, address);
        else if (!add_value(hasher, item.object, depth + 1))
            return false;
    }
    return true;
}

static bool add_value(struct hasher *hasher, struct object object, unsigned depth)
{
    struct python *python = hasher->worker->python;
    uint64_t header_size = hasher->worker->header.size;
    struct digits digits;
    hasher->hash = hash_mix(hasher->hash, object.type->kind_id);
    if (has_characters(object))
        return add_string(hasher, object, depth);
    if (object.type->kind_id == KIND_TUPLE)
        return add_items(hasher, object, depth);
    if (object.type->kind_id != KIND_INTEGER)
        return add_bytes(hasher, object.address + header_size,
                         object.type->basicsize - header_size);
    if (!integer_digits(python, object.address, &digits))
        return false;
    hasher->hash += digits.negative;
    return !digits.count || add_bytes(hasher, digits.address, digits.count * object.type->itemsize);
}

static inline bool add_object(struct duplicates *duplicates, struct worker *worker,
                              const struct heap_object *found, bool reads_all)
{
    struct hasher hasher = {.worker = worker, .reads_all = reads_all};
    enum kind_id kind = found->object.type->kind_id;
    uint64_t bytes = 0;
    if (!add_value(&hasher, found->object, 0))
        return heap_recover_object(worker->heap);
    if (!size_of_object(worker, found, &bytes))
        return false;
    if (!__atomic_load_n(&duplicates->types[kind], __ATOMIC_RELAXED))
        __atomic_store_n(&duplicates->types[kind], found->object.type->address, __ATOMIC_RELAXED);
    struct hashed_value value = {hasher.hash >> (64 - KIND_SHIFT) | (uint64_t)kind << KIND_SHIFT,
                                 found->id, bytes};
    return hasher.is_cut ? heap_push(worker->heap, &duplicates->long_strings, value)
                         : store_value(&duplicates->workers[worker->index], worker->heap,
                                       hasher.hash % VALUE_PARTS, value);
}

bool duplicates_note(struct duplicates *duplicates, struct worker *worker,
                     const struct heap_object *found)
{
    return !is_value(found->object.type) || add_object(duplicates, worker, found, false);
}

struct duplicate_search {
    struct duplicates *duplicates;
    const bool *is_fixed;
    struct savings *savings;
};

static bool add_long_string(struct worker *worker, size_t index, void *context)
{
    struct duplicates *duplicates = ((struct duplicate_search *)context)->duplicates;
    const struct hashed_value *string = &duplicates->long_strings.items[index];
    struct heap_object found = {.id = string->id};
    bool has_twin = (index && string[-1].hash == string->hash) ||
                    (index + 1 < duplicates->long_strings.count && string[1].hash == string->hash);
    return !has_twin ||
           (heap_object_open(worker, object_set_address(worker->heap->objects, found.id), &found) &&
            add_object(duplicates, worker, &found, true));
}

/* The copies of one value. Every fixed one would stay, or else the one with the lowest id. */
struct copies {
    uint64_t hash;
    uint32_t count; /* this and `bytes` leave out the fixed ones */
    uint32_t kept;  /* the lowest rank */
    uint64_t bytes;
};

#define REPLACEABLE (UINT32_C(1) << ID_BITS)

static inline uint32_t rank_of(const struct duplicate_search *search, object_id id)
{
    return search->is_fixed[id] ? id : id | REPLACEABLE;
}

static inline uint32_t count_with_kept(const struct copies *copies)
{
    return copies->count + (copies->kept < REPLACEABLE);
}

static inline struct copies *find_copies(struct copies *table, size_t size, uint64_t hash)
{
    size_t index = hash & (size - 1);
    while (table[index].kept && table[index].hash != hash)
        index = (index + 1) & (size - 1);
    return &table[index];
}

static bool add_copy(const struct duplicate_search *search, const struct worker *worker,
                     const struct hashed_value *value, const struct copies *copies)
{
    uint32_t rank = rank_of(search, value->id);
    bool is_kept = rank == copies->kept;
    if (rank < REPLACEABLE && !is_kept)
        return true;
    struct saving *saving = savings_get(search->savings, worker, WASTE_DUPLICATES,
                                        search->duplicates->types[value->hash >> KIND_SHIFT]);
    uint64_t saved = copies->bytes - (rank < REPLACEABLE ? 0 : value->bytes);
    if (saving && is_kept)
        saving_note_value(saving,
                          (struct repeated_value){value->id, count_with_kept(copies), saved});
    return saving && saving_add(saving, value->id, is_kept ? 0 : value->bytes);
}

static bool count_part(struct worker *worker, size_t part, void *context)
{
    const struct duplicate_search *search = context;
    struct value_store *own = &search->duplicates->workers[worker->index];
    size_t count = 0;
    size_t size = 1;
    for (size_t i = 0; i < MAX_WORKERS; i++)
        count += search->duplicates->workers[i].parts[part].count;
    while (size <= count + count / 2)
        size *= 2;
    if (!vector_reserve(&own->table, size))
        return false;
    struct copies *table = memset(own->table.items, 0, size * sizeof *table);

    struct value_cursor cursor = {search->duplicates, .part = part};
    for (const struct hashed_value *value; (value = next_value(&cursor));) {
        struct copies *copies = find_copies(table, size, value->hash);
        copies->hash = value->hash;
        uint32_t rank = rank_of(search, value->id);
        copies->kept = copies->kept && copies->kept < rank ? copies->kept : rank;
        copies->count += rank >= REPLACEABLE;
        copies->bytes += rank >= REPLACEABLE ? value->bytes : 0;
    }
    cursor = (struct value_cursor){search->duplicates, .part = part};
    for (const struct hashed_value *value; (value = next_value(&cursor));) {
        const struct copies *copies = find_copies(table, size, value->hash);
        if (count_with_kept(copies) > 1 && !add_copy(search, worker, value, copies))
            return false;
    }
    return true;
}

bool duplicates_count(struct duplicates *duplicates, struct heap *heap, const bool *is_fixed,
                      struct savings *savings)
{
    struct duplicate_search search = {duplicates, is_fixed, savings};
    vector_sort_by(&duplicates->long_strings, hash);
    return heap_run(heap, "comparing long strings", duplicates->long_strings.count, add_long_string,
                    &search) &&
           heap_run(heap, "comparing values", VALUE_PARTS, count_part, &search);
}

void duplicates_free(struct duplicates *duplicates)
{
    for (size_t worker = 0; worker < MAX_WORKERS; worker++) {
        free(duplicates->workers[worker].chunks);
        vector_free(&duplicates->workers[worker].table);
    }
    vector_free(&duplicates->long_strings);
}
