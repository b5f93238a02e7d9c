/* The API calls that list the heap's objects, reading a tile at a time on the caller's thread. */
#include "base/escape.h"
#include "command/session.h"
#include "heap/heap_cache.h"
#include "heap/size.h"
#include "obhead/objects.h"

struct obhead_heap_walk {
    struct obhead_session *session;
    uint64_t moment;
    bool ends_freeze;
    size_t next_tile;
    VECTOR(struct obhead_heap_object) objects; /* of the last tile that was read */
    size_t next_object;
    struct address_map names; /* by class */
    struct arena arena;
    enum obhead_status status;
    struct error reason; /* for any status but OBHEAD_ANSWERED */
};

static const char *name_class(struct obhead_heap_walk *walk, struct python *python, address_t class)
{
    char *name = address_map_get(&walk->names, class);
    if (name)
        return name;
    SCOPED_TEXT(escaped);
    const char *raw = tally_name(python, &(struct tally){.class = class});
    escape_bytes(&escaped, raw, strlen(raw), ESCAPE_CONTROLS);
    name = text_keep(&escaped, &walk->arena);
    return name && address_map_put(&walk->names, class, name) ? name : NULL;
}

static bool take_object(struct worker *worker, const struct heap_object *found, void *context)
{
    struct obhead_heap_walk *walk = context;
    struct obhead_heap_object object = {
        .address = found->object.address,
        .type = name_class(walk, worker->python, class_address_of(worker->python, found))};
    return object.type && size_of_object(worker, found, &object.size) &&
           vector_push(&walk->objects, object);
}

/* Reads the next tile that has objects. Leaves the list empty after the last tile. */
static bool read_tile(struct obhead_heap_walk *walk)
{
    struct obhead_session *session = walk->session;
    walk->objects.count = walk->next_object = 0;
    if (session->moment != walk->moment)
        return fail(ERROR_USAGE, "the session has dropped the heap that was being walked; close a "
                                 "walk before its session forgets, or opens another target");
    if (!session_open_own(session) || !session_open_python(session, &session->subject))
        return false;
    struct heap *heap = cached_heap(session->subject.heap_cache);
    if (!heap)
        return false;
    while (!walk->objects.count && walk->next_tile < heap->objects->tiles.count)
        if (!heap_visit_tile(&heap->workers[0], walk->next_tile++, take_object, walk))
            return false;
    if (heap->damage.code) {
        walk->status = OBHEAD_INCOMPLETE;
        walk->reason = heap->damage;
    }
    return true;
}

static bool read_tile_or_stop(struct obhead_heap_walk *walk)
{
    if (walk->status == OBHEAD_NO_ANSWER)
        return false;
    error_watch_memory();
    if (session_end_call(walk->session, read_tile(walk)))
        return true;
    walk->status = OBHEAD_NO_ANSWER;
    walk->reason = *error_last();
    walk->objects.count = 0;
    return false;
}

struct obhead_heap_walk *obhead_heap_open(struct obhead_session *session)
{
    bool was_frozen = session->is_frozen;
    struct obhead_heap_walk *walk = calloc(1, sizeof *walk);
    if (!walk)
        session_set_message(session, "out of memory");
    if (!walk || !obhead_session_freeze(session)) {
        free(walk);
        return NULL;
    }
    walk->session = session;
    walk->moment = session->moment;
    walk->ends_freeze = session->is_frozen && !was_frozen;
    if (read_tile_or_stop(walk))
        return walk;
    obhead_heap_close(walk);
    return NULL;
}

const struct obhead_heap_object *obhead_heap_next(struct obhead_heap_walk *walk)
{
    if (walk->next_object == walk->objects.count || walk->session->moment != walk->moment)
        read_tile_or_stop(walk);
    return walk->next_object < walk->objects.count ? &walk->objects.items[walk->next_object++]
                                                   : NULL;
}

enum obhead_status obhead_heap_close(struct obhead_heap_walk *walk)
{
    struct obhead_session *session = walk->session;
    enum obhead_status status = walk->status;
    session_set_message(session, walk->reason.message);
    if (walk->ends_freeze && session->moment == walk->moment)
        obhead_session_forget(session);
    vector_free(&walk->objects);
    address_map_free(&walk->names);
    arena_free(&walk->arena);
    free(walk);
    return status;
}
