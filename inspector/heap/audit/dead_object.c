/* Describes the memory at a reference that leads to no live object. */
#include "heap/audit/checks.h"
#include "heap/recognize.h"
#include "object/string.h"

enum {
    LONGEST_EXCERPT = 60
};

/* The allocators' view of an address. */
struct site {
    bool is_freed;
    bool is_allocated;
    struct payload payload; /* of an allocated block */
};

/* Whether the address lies in a free chunk, or in a pool that is wholly free. */
static bool is_vacant(struct worker *worker, address_t address, struct pool *pool)
{
    const struct allocator_map *map = &worker->heap->map;
    const struct span *span = allocator_span_at(map, address);
    return span && span_read_pool(worker->python, map, span, pool->start, pool) && !pool->carved;
}

static struct site site_of(struct worker *worker, address_t address)
{
    const struct allocator_map *map = &worker->heap->map;
    struct block block;
    if (!allocator_block_at(worker->python, map, address, &block))
        return (struct site){.is_freed = is_vacant(worker, address, &block.pool)};
    struct payload payload = payload_in_pool(worker->python, &block.pool, block.index);
    if (!payload.bytes)
        return (struct site){0};
    if (block_is_freed_at(worker->python, map, &block, address))
        return (struct site){.is_freed = true};
    recognize_payload(&payload);
    return (struct site){.is_allocated = true, .payload = payload};
}

/* A short string keeps its characters in its own block, which freeing leaves alone. */
static void append_excerpt(struct python *python, struct object object, struct text *out)
{
    struct characters characters;
    if (!has_characters(object) || !string_characters(python, object, &characters) ||
        characters.width != 1 || characters.data - object.address > object.type->basicsize)
        return;
    uint64_t length = min_u64(characters.length, LONGEST_EXCERPT);
    const uint8_t *bytes = read_bytes(python, characters.data, length);
    for (uint64_t i = 0; bytes && i < length; i++) {
        if (bytes[i] < ' ' || bytes[i] > '~')
            return;
    }
    if (bytes)
        text_printf(out, ", '%.*s'%s", (int)length, (const char *)bytes,
                    length < characters.length ? "…" : "");
}

static void describe_typed(struct worker *worker, struct object object, struct view header,
                           const struct site *site, struct dead_object *dead)
{
    struct python *python = worker->python;
    struct refcount refcount = refcount_of(python, header);
    const char *name = dead->finding.former_type = type_name(python, object.type);
    uint64_t word = load_word(header.bytes + python->layout->object.refcount.offset);
    /* A type's own free list may link its objects through their counts. */
    bool is_plausible = python->features.free_threaded || llabs((int64_t)word) < INT32_MAX ||
                        llabs((int32_t)word) < UINT8_MAX ||
                        extents_peek(&worker->heap->map.extents, word, WORD);
    if (site->is_allocated && !is_plausible) {
        dead->finding.may_be_overwritten = true;
        text_printf(&dead->message, "the count of this %s was overwritten with " ADDRESS, name,
                    word);
        return;
    }
    if (!site->is_freed && !refcount.count)
        dead->state = OBJECT_DYING;
    text_printf(&dead->message, "the object is freed, and seems to have been a %s", name);
    append_excerpt(python, object, &dead->message);
}

/* Freed floats before 3.14, and Python 2's ints, link through ob_type: Objects/floatobject.c. */
static bool is_spare_number(struct worker *worker, struct view header, const struct site *site)
{
    struct python *python = worker->python;
    const struct layout *layout = python->layout;
    address_t link = view_get(header, layout->object.type);
    struct view next = {link,
                        extents_peek(&worker->heap->map.extents, link, layout->object.shape.size)};
    return site->is_allocated && !refcount_of(python, header).count &&
           (!link || (next.bytes && !refcount_of(python, next).count)) &&
           (python->features.python2 || (site->payload.start == header.address &&
                                         site->payload.size < layout->real.shape.size + 3 * WORD));
}

static void describe_untyped(struct worker *worker, struct view header, const struct site *site,
                             struct dead_object *dead)
{
    struct python *python = worker->python;
    struct text *message = &dead->message;
    struct heap_object occupant;
    /* The debug allocator's header may have been overwritten too. */
    uint64_t offset = header.address - site->payload.start;
    bool is_at_start = false;
    for (const uint64_t *prefix = worker->header.prefixes; *prefix != NO_MORE_PREFIXES; prefix++)
        is_at_start |=
            site->is_allocated && (offset == *prefix || offset == *prefix + DEBUG_HEADER_SIZE);

    if (site->is_allocated && recognize_object(worker, site->payload, &occupant)) {
        text_printf(message, "no object starts there: its block now holds the %s at " ADDRESS,
                    type_name(python, occupant.object.type), occupant.object.address);
    } else if (is_spare_number(worker, header, site)) {
        dead->finding.former_type = python->features.python2 ? NULL : "float";
        text_printf(message, "the object is freed, and seems to have been %s",
                    python->features.python2 ? "an int or a float" : "a float");
    } else if (is_at_start || heap_is_static(worker->heap, header.address)) {
        dead->finding.kind = FINDING_BAD_TYPE;
        dead->finding.may_be_overwritten = true;
        text_printf(message,
                    "the object's ob_type, " ADDRESS
                    ", is no type: it was overwritten, or freed and its block used again",
                    view_get(header, python->layout->object.type));
    } else if (!site->is_allocated && allocator_span_at(&worker->heap->map, header.address)) {
        text_append(message, "the object is freed, and nothing shows what it was");
    } else {
        text_append(message, "no object is there");
    }
}

/* An object that claims more than its block holds is also missing from the index. */
static bool examine_living(struct worker *worker, address_t address, const struct site *site,
                           struct dead_object *dead)
{
    struct heap_object found;
    if (site->is_allocated &&
        !(heap_object_open(worker, address, &found) &&
          sizes_examine(worker, &found, &(struct recent_pools){0}, &dead->message)))
        return false;
    dead->state = dead->message.length ? OBJECT_DEAD : OBJECT_ALIVE;
    dead->finding.kind = FINDING_BAD_SIZE;
    dead->finding.may_be_overwritten = true;
    return true;
}

bool dead_object_examine(struct worker *worker, address_t address, struct dead_object *dead)
{
    struct python *python = worker->python;
    struct view header;
    struct object object;
    dead->state = OBJECT_DEAD;
    dead->finding = (struct finding){.kind = FINDING_DANGLING_REFERENCE, .address = address};
    struct site site = site_of(worker, address);
    if (object_open(python, address, &object)) {
        if (!site.is_freed)
            return examine_living(worker, address, &site, dead);
    } else if (error_last()->code != ERROR_CORRUPT) {
        dead->state = OBJECT_ALIVE;
        return heap_recover(worker->heap);
    }

    if (address % WORD || !read_view(python, address, python->layout->object.shape, &header)) {
        text_append(&dead->message, address % WORD ? "no object can lie at such an address"
                                                   : "nothing is mapped there");
        return text_check(&dead->message);
    }
    object =
        (struct object){address, type_at(python, view_get(header, python->layout->object.type))};
    if (object.type)
        describe_typed(worker, object, header, &site, dead);
    else
        describe_untyped(worker, header, &site, dead);
    return text_check(&dead->message);
}
