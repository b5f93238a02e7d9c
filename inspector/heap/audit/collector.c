/*
 * Checks the collector's circular lists link by link, so a list may start anywhere, as it does on a
 * C stack during a collection. A free-threaded build has no such lists.
 */
#include "heap/audit/checks.h"

enum direction {
    FORWARD,
    BACKWARD,
};

struct links {
    address_t to[2]; /* by direction */
    bool is_tracked;
    bool is_counting; /* a collection has put a count in place of the link back */
};

static inline bool read_links(struct python *python, address_t head, struct links *links)
{
    const struct layout *layout = python->layout;
    const uint8_t *bytes = read_bytes(python, head, layout->gc_head.shape.size);
    if (!bytes)
        return false;
    uint64_t next = load_word(bytes + layout->gc_head.next.offset);
    uint64_t previous = load_word(bytes + layout->gc_head.previous.offset);
    if (layout->gc_head.refs.present) {
        int64_t refs = (int64_t)load_word(bytes + layout->gc_head.refs.offset);
        refs >>= !python->features.python2;
        *links = (struct links){{next, previous}, refs != GC_REFS_UNTRACKED, false};
        return true;
    }
    int64_t count = (int64_t)previous / (GC_LINK_FLAGS + 1);
    *links = (struct links){
        .to = {next & ~(uint64_t)GC_LINK_FLAGS, previous & ~(uint64_t)GC_LINK_FLAGS},
        .is_tracked = next != 0,
        .is_counting = previous & GC_PREV_COLLECTING && (uint64_t)llabs(count) < MAX_REFCOUNT,
    };
    return true;
}

bool collector_tracks(struct worker *worker, const struct heap_object *found)
{
    const struct layout *layout = worker->python->layout;
    struct links links;
    if (worker->python->features.free_threaded)
        return view_get((struct view){.bytes = found->header}, layout->object.gc_bits) &
               GC_BIT_TRACKED;
    return found->object.type->prefix.gc_head &&
           read_links(worker->python, found->object.address - layout->gc_head.shape.size, &links) &&
           links.is_tracked;
}

/* Whether the head that this link leads to links back. An unsaved head is assumed to. */
static inline bool links_back(struct python *python, address_t head, const struct links *links,
                              enum direction direction)
{
    struct links other;
    if (direction == BACKWARD && links->is_counting)
        return true;
    if (!read_links(python, links->to[direction], &other))
        return target_maps(python->target, links->to[direction]);
    return other.to[!direction] == head || (direction == FORWARD && other.is_counting);
}

/* Of two GC heads whose links disagree, the faulty one disagrees with its other neighbour too. */
static bool is_other_at_fault(struct worker *worker, address_t other, enum direction direction,
                              bool *is_freed)
{
    struct python *python = worker->python;
    uint32_t size = python->layout->gc_head.shape.size;
    struct links links;
    struct block block;
    if (other % WORD || !read_links(python, other, &links) ||
        !allocator_span_at(&worker->heap->map, other))
        return false;
    bool has_block = allocator_block_at(python, &worker->heap->map, other, &block);
    *is_freed = !has_block || block_is_free(worker->python, &block);
    if (*is_freed)
        return true;
    /* The heads of the lists themselves lie deep within the interpreter's state. */
    return (object_set_has(worker->heap->objects, other + size) ||
            other - block.start <= 4 * WORD) &&
           (!links.is_tracked || !links_back(python, other, &links, !direction));
}

static bool is_being_linked(const struct verify_context *verify, struct worker *worker,
                            address_t head, address_t other)
{
    const struct pointer_set *pointers = &verify->thread_pointers.running;
    struct links links = {0};
    bool is_held = pointer_set_has_block(pointers, worker, head) ||
                   pointer_set_has_block(pointers, worker, other);
    return is_held || (read_links(worker->python, other, &links) &&
                       (pointer_set_has_block(pointers, worker, links.to[FORWARD]) ||
                        pointer_set_has_block(pointers, worker, links.to[BACKWARD])));
}

static bool note_break(struct verify_context *verify, struct worker *worker, address_t head,
                       address_t other, enum direction direction)
{
    struct python *python = worker->python;
    uint32_t size = python->layout->gc_head.shape.size;
    bool is_freed = false;
    struct links links;
    struct finding finding = {
        .kind = FINDING_BROKEN_GC_LIST,
        .is_doubt = is_being_linked(verify, worker, head, other),
    };
    if (is_other_at_fault(worker, other, direction, &is_freed))
        head = other;
    finding.address = head + size;
    finding.may_be_overwritten = !is_freed;
    if (is_freed)
        return verify_add_finding(
            verify, finding, "the object was freed while the collector still had it on a list");
    return read_links(python, head, &links) &&
           verify_add_finding(verify, finding,
                              "the object's links in the collector's list, " ADDRESS
                              " forward and " ADDRESS " back, do not both lead back to it",
                              links.to[FORWARD], links.to[BACKWARD]);
}

/* A static object has no GC head, nor has a type made like a static one, as numpy's dtypes are. */
static bool has_head(struct worker *worker, struct object object)
{
    struct prefix prefix;
    return !heap_is_static(worker->heap, object.address) &&
           object_prefix(worker->python, object, &prefix) && prefix.gc_head;
}

bool collector_check(struct verify_context *verify, struct worker *worker,
                     const struct heap_object *found)
{
    struct python *python = worker->python;
    address_t head = found->object.address - python->layout->gc_head.shape.size;
    struct links links;
    if (!read_links(python, head, &links) || !links.is_tracked)
        return true;
    for (enum direction direction = FORWARD; direction <= BACKWARD; direction++) {
        if (!links_back(python, head, &links, direction) && has_head(worker, found->object) &&
            !note_break(verify, worker, head, links.to[direction], direction))
            return false;
    }
    return true;
}
