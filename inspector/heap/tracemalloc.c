/*
 * The structs are those of Python/hashtable.c and Python/tracemalloc.c, which were both in Modules/
 * at first. Before 3.12 only static variables point to the tables, and a stripped binary does not
 * name those. So a table is known by its entries, each of which holds the hash of its own key.
 */
#include "heap/tracemalloc.h"

#include "object/chain.h"
#include "object/string.h"
#include "target/modules/module.h"

/* Before this, an entry holds its trace, and its key holds the domain once there is a second. */
#define SEPARATE_TRACES_SINCE PYTHON_VERSION(3, 9)

enum {
    TABLE_SIZE = 5 * WORD, /* of the part that is read */
    TABLE_BUCKETS = 2 * WORD,
    TABLE_KEY_SIZE = 3 * WORD, /* these two are there before 3.9 */
    TABLE_VALUE_SIZE = 4 * WORD,
    FEWEST_BUCKETS = 16,

    ENTRY_HASH = WORD, /* after the link to the next entry */
    ENTRY_KEY = 2 * WORD,
    ENTRY_VALUE = 3 * WORD,
    ENTRY_SIZE = 4 * WORD,
    DOMAIN_SIZE = 4,
    POINTER_HASH_ROTATION = 4,
    TRACE_SIZE = 2 * WORD, /* the block's size, and its traceback */

    TRACEBACK_FRAME_COUNT = WORD, /* 16 bits; before 3.9 an int, whose low half is read */
    TRACEBACK_FRAMES = 12,
    FRAME_SIZE = 12, /* packed: the file's name, and 32 bits of line */

    BUCKETS_PER_JOB = 1 << 12,
    PROVING_ENTRIES = 8,
};

static uint64_t hash_key(address_t block, uint32_t domain)
{
    return (block >> POINTER_HASH_ROTATION | block << (64 - POINTER_HASH_ROTATION)) ^ domain;
}

static bool read_trace(struct python *python, const struct trace_table *table, uint64_t bucket,
                       address_t entry, struct trace *trace)
{
    const uint8_t *bytes = read_bytes(python, entry, ENTRY_SIZE);
    if (!bytes)
        return false;
    trace->block = load_word(bytes + ENTRY_KEY);
    trace->domain =
        table->key_size > WORD ? (uint32_t)load_unsigned(bytes + ENTRY_KEY + WORD, DOMAIN_SIZE) : 0;
    uint64_t hash = hash_key(trace->block, trace->domain);
    if (load_word(bytes + ENTRY_HASH) != hash || (hash & (table->bucket_count - 1)) != bucket)
        return fail_at(ERROR_CORRUPT, entry, "tracemalloc's entry at " ADDRESS " is damaged",
                       entry);
    address_t value =
        table->key_size ? entry + ENTRY_KEY + table->key_size : load_word(bytes + ENTRY_VALUE);
    if (!(bytes = read_bytes(python, value, TRACE_SIZE)))
        return false;
    trace->entry = entry;
    trace->value = value;
    trace->size = load_word(bytes);
    trace->traceback = load_word(bytes + WORD);
    return check_count(value, trace->size);
}

/* A walk along the entries of one bucket. */
struct bucket_cursor {
    struct python *python;
    const struct trace_table *table;
    uint64_t bucket;
    address_t link; /* the word that points to the next entry */
    struct chain chain;
    bool failed;
};

static struct bucket_cursor bucket_open(struct python *python, const struct trace_table *table,
                                        uint64_t bucket)
{
    return (struct bucket_cursor){python, table, bucket, .link = table->buckets + bucket * WORD};
}

/* Moves `link` to the next entry. Returns false at the end, and on an error, which sets `failed`.
 */
static bool bucket_advance(struct bucket_cursor *cursor)
{
    cursor->failed = !read_word(cursor->python, cursor->link, &cursor->link) ||
                     !chain_step(&cursor->chain, cursor->link, "entries of tracemalloc");
    return !cursor->failed && cursor->link;
}

static bool bucket_next(struct bucket_cursor *cursor, struct trace *trace)
{
    if (!bucket_advance(cursor))
        return false;
    cursor->failed =
        !read_trace(cursor->python, cursor->table, cursor->bucket, cursor->link, trace);
    return !cursor->failed;
}

/* Reads the head of a hash table that has entries, if the address can be one. Sets no error. */
static bool peek_table(const struct heap *heap, address_t address, struct trace_table *table)
{
    const uint8_t *bytes = extents_peek(&heap->map.extents, address, TABLE_SIZE);
    bool holds_traces = heap->python->version < SEPARATE_TRACES_SINCE;
    if (!bytes)
        return false;
    uint64_t entry_count = load_word(bytes + (holds_traces ? WORD : 0));
    uint64_t key_size = holds_traces ? load_word(bytes + TABLE_KEY_SIZE) : 0;
    *table = (struct trace_table){
        .buckets = load_word(bytes + TABLE_BUCKETS),
        .bucket_count = load_word(bytes + (holds_traces ? 0 : WORD)),
        .key_size = (uint32_t)key_size,
    };
    uint64_t size = table->bucket_count;
    return size >= FEWEST_BUCKETS && size <= MAX_ITEMS && !(size & (size - 1)) && entry_count &&
           entry_count <= size && extents_peek(&heap->map.extents, table->buckets, size * WORD) &&
           (!holds_traces || ((key_size == WORD || key_size == WORD + DOMAIN_SIZE) &&
                              load_word(bytes + TABLE_VALUE_SIZE) == TRACE_SIZE));
}

static bool has_traces(struct python *python, const struct trace_table *table)
{
    unsigned proved = 0;
    for (uint64_t bucket = 0; bucket < table->bucket_count && proved < PROVING_ENTRIES; bucket++) {
        struct bucket_cursor cursor = bucket_open(python, table, bucket);
        struct traced_frame frame;
        struct trace trace;
        if (bucket_next(&cursor, &trace)
                ? !tracemalloc_read_frame(python, trace.traceback, 0, &frame)
                : cursor.failed)
            return false;
        proved += cursor.link != 0;
    }
    return proved > 0;
}

static void add_table(struct tracemalloc *tracemalloc, struct trace_table table)
{
    for (size_t i = 0; i < tracemalloc->table_count; i++) {
        if (tracemalloc->tables[i].buckets == table.buckets &&
            tracemalloc->tables[i].domain == table.domain)
            return;
    }
    if (tracemalloc->table_count < MAX_TRACE_TABLES)
        tracemalloc->tables[tracemalloc->table_count++] = table;
}

struct table_search {
    struct heap *heap;
    struct tracemalloc *tracemalloc;
};

/* From 3.9 one more table maps each other domain, which is its own hash, to a table of traces. */
static void add_domains(const struct table_search *search, const struct trace_table *domains)
{
    struct heap *heap = search->heap;
    for (uint64_t bucket = 0; bucket < min_u64(domains->bucket_count, BUCKETS_PER_JOB); bucket++) {
        struct bucket_cursor cursor = bucket_open(heap->python, domains, bucket);
        while (bucket_advance(&cursor)) {
            const uint8_t *entry = extents_peek(&heap->map.extents, cursor.link, ENTRY_SIZE);
            struct trace_table table;
            if (!entry || load_word(entry + ENTRY_HASH) != load_word(entry + ENTRY_KEY) ||
                load_word(entry + ENTRY_KEY) % domains->bucket_count != bucket)
                return;
            if (peek_table(heap, load_word(entry + ENTRY_VALUE), &table) &&
                has_traces(heap->python, &table))
                add_table(search->tracemalloc, table);
        }
    }
}

static bool search_data(struct window data, void *context)
{
    const struct table_search *search = context;
    struct python *python = search->heap->python;
    if (target_module_at(python->target, data.start) != python->layout->interpreter)
        return true;
    for (uint64_t at = 0; at + WORD <= data.size; at += WORD) {
        address_t word = load_word(data.bytes + at);
        struct trace_table table;
        if (!word || word % WORD || window_covers(&data, word, 1) ||
            !peek_table(search->heap, word, &table))
            continue;
        if (has_traces(python, &table))
            add_table(search->tracemalloc, table);
        else if (!table.key_size)
            add_domains(search, &table);
    }
    return true;
}

static bool note_domain(struct worker *worker, const struct trace *trace, void *context)
{
    struct tracemalloc *tracemalloc = context;
    if (!trace->domain)
        return true;
    struct trace_table table = tracemalloc->tables[0];
    table.domain = trace->domain;
    pthread_mutex_lock(&worker->heap->lock);
    add_table(tracemalloc, table);
    return heap_unlock(worker->heap, true);
}

bool tracemalloc_find(struct heap *heap, struct tracemalloc *tracemalloc)
{
    if (!heap->python->features.python2)
        allocator_visit_statics(heap->python->target, &heap->map, search_data,
                                &(struct table_search){heap, tracemalloc});
    struct tracemalloc found = *tracemalloc;
    return found.tables[0].key_size <= WORD ||
           tracemalloc_visit(heap, &found, note_domain, tracemalloc);
}

struct trace_walk {
    const struct trace_table *table;
    trace_visit *visit;
    void *context;
};

static bool visit_buckets(struct worker *worker, size_t index, void *context)
{
    const struct trace_walk *walk = context;
    uint64_t end = min_u64((index + 1) * BUCKETS_PER_JOB, walk->table->bucket_count);
    for (uint64_t bucket = index * BUCKETS_PER_JOB; bucket < end; bucket++) {
        struct bucket_cursor cursor = bucket_open(worker->python, walk->table, bucket);
        for (struct trace trace; bucket_next(&cursor, &trace);) {
            if (!walk->visit(worker, &trace, walk->context) && !heap_recover(worker->heap))
                return false;
        }
        if (cursor.failed && !heap_recover(worker->heap))
            return false;
    }
    return true;
}

bool tracemalloc_visit(struct heap *heap, const struct tracemalloc *tracemalloc, trace_visit *visit,
                       void *context)
{
    for (size_t i = 0; i < tracemalloc->table_count; i++) {
        const struct trace_table *table = &tracemalloc->tables[i];
        size_t jobs = align_up(table->bucket_count, BUCKETS_PER_JOB) / BUCKETS_PER_JOB;
        bool shares_buckets = table->domain != 0;
        if (!shares_buckets && !heap_run(heap, "reading traces", jobs, visit_buckets,
                                         &(struct trace_walk){table, visit, context}))
            return false;
    }
    return true;
}

bool tracemalloc_look_up(struct python *python, const struct tracemalloc *tracemalloc,
                         address_t block, struct trace *trace)
{
    for (size_t i = 0; i < tracemalloc->table_count; i++) {
        const struct trace_table *table = &tracemalloc->tables[i];
        struct bucket_cursor cursor =
            bucket_open(python, table, hash_key(block, table->domain) & (table->bucket_count - 1));
        while (bucket_next(&cursor, trace)) {
            if (trace->block == block)
                return true;
        }
        if (cursor.failed)
            return false;
    }
    *trace = (struct trace){0};
    return true;
}

static bool read_frame_count(struct python *python, address_t traceback, uint64_t *count)
{
    return read_field(python, traceback, (struct field){.offset = TRACEBACK_FRAME_COUNT, .size = 2},
                      count) &&
           (*count || fail_at(ERROR_CORRUPT, traceback,
                              "tracemalloc's traceback at " ADDRESS " has no frames", traceback));
}

/* The name is a str, and from 3.15 a C string. */
static const char *read_file_name(struct python *python, address_t name)
{
    SCOPED_TEXT(text);
    struct object string;
    if (!object_open(python, name, &string) || !is_string(string))
        return read_kept_c_string(python, name);
    return string_append(python, name, &text) ? text_keep(&text, &python->arena) : NULL;
}

bool tracemalloc_read_frame(struct python *python, address_t traceback, uint32_t level,
                            struct traced_frame *frame)
{
    uint64_t count = 0;
    const uint8_t *bytes =
        read_frame_count(python, traceback, &count)
            ? read_bytes(python, traceback + TRACEBACK_FRAMES + level * FRAME_SIZE, FRAME_SIZE)
            : NULL;
    if (!bytes)
        return false;
    *frame = (struct traced_frame){read_file_name(python, load_word(bytes)),
                                   (uint32_t)load_unsigned(bytes + WORD, FRAME_SIZE - WORD)};
    return frame->file != NULL;
}

bool tracemalloc_explain(struct heap *heap, address_t block, traced_frames *frames)
{
    struct tracemalloc tracemalloc = {0};
    struct trace trace;
    uint64_t count = 0;
    bool is_read = tracemalloc_find(heap, &tracemalloc) &&
                   tracemalloc_look_up(heap->python, &tracemalloc, block, &trace) &&
                   (!trace.traceback || read_frame_count(heap->python, trace.traceback, &count));
    for (uint32_t level = 0; is_read && level < count; level++) {
        struct traced_frame frame;
        is_read = tracemalloc_read_frame(heap->python, trace.traceback, level, &frame) &&
                  vector_push(frames, frame);
    }
    return is_read || heap_recover(heap);
}
