#include "heap/waste/containers.h"

#include "heap/size.h"
#include "object/dict.h"

enum {
    /* Plain growth leaves a table at up to twice the size of a copy's. */
    OVERSIZED_TABLE_FACTOR = 4,

    /* Objects/listobject.c: a list grows by an eighth and a few slots, and shrinks below a half. */
    OVERSIZED_LIST_SHARE = 3, /* at least 1/this of the slots are spare */
    USUAL_SPARE_SLOTS = 8,
};

struct room {
    uint64_t length;
    uint64_t excess; /* the bytes that a copy would not have, if those are unusually many */
};

static bool measure_dict(struct python *python, struct object object, struct room *room)
{
    struct dict_cursor cursor;
    address_t block = 0;
    uint64_t size = 0;
    uint64_t fitted_size = 0;
    if (!dict_open_object(python, object, &cursor))
        return false;
    room->length = cursor.length;
    if (cursor.values || cursor.table_size < OVERSIZED_TABLE_FACTOR * SMALLEST_HASH_TABLE)
        return true;
    uint64_t fitted_slots = dict_fitted_table(&cursor, &fitted_size);
    if (cursor.table_size < OVERSIZED_TABLE_FACTOR * fitted_slots)
        return true;

    /* An OrderedDict has a second table, with a word for each slot of the first. */
    uint64_t node_slots = 0;
    if (!dict_owned_block(&cursor, object.address, &block, &size) ||
        (object.type->kind_id == KIND_ORDERED_DICT &&
         !read_count(python, object.address, python->layout->ordered_dict.node_table_size,
                     &node_slots)))
        return false;
    room->excess =
        block ? size - fitted_size + (node_slots - min_u64(node_slots, fitted_slots)) * WORD : 0;
    return true;
}

/* Objects/setobject.c: a copy that outgrows the table within the set gets one of more than twice
 * its length. */
static bool measure_set(struct python *python, struct object object, struct room *room)
{
    const struct layout *layout = python->layout;
    uint64_t mask = 0;
    if (!read_count(python, object.address, layout->set.used, &room->length) ||
        !read_count(python, object.address, layout->set.mask, &mask))
        return false;
    uint64_t slots = SMALLEST_HASH_TABLE;
    while (room->length > SMALLEST_HASH_TABLE / 2 && slots <= 2 * room->length)
        slots *= 2;
    if (mask + 1 >= OVERSIZED_TABLE_FACTOR * slots)
        room->excess =
            (mask + 1 - (slots > SMALLEST_HASH_TABLE ? slots : 0)) * layout->set_entry.shape.size;
    return true;
}

static bool measure_list(struct python *python, struct object object, struct room *room)
{
    const struct layout *layout = python->layout;
    struct view view;
    if (!read_view(python, object.address, layout->list.shape, &view))
        return false;
    uint64_t slots = view_get(view, layout->list.allocated);
    room->length = view_get(view, layout->var_object.size);
    uint64_t spare = slots <= MAX_ITEMS && slots > room->length ? slots - room->length : 0;
    if (spare > USUAL_SPARE_SLOTS && spare >= slots / OVERSIZED_LIST_SHARE)
        room->excess = spare * WORD;
    return true;
}

static bool measure_other(struct python *python, struct object object, struct room *room)
{
    return object.type->kind->length(python, object, &room->length);
}

bool container_measure_waste(struct worker *worker, const struct heap_object *found,
                             enum waste_kind *kind, uint64_t *bytes)
{
    const struct type *type = found->object.type;
    bool (*measure)(struct python *, struct object, struct room *) =
        type->kind->is_dict                                              ? measure_dict
        : type->kind_id == KIND_SET                                      ? measure_set
        : type->kind_id == KIND_LIST                                     ? measure_list
        : type->kind_id == KIND_DEQUE || type->kind_id == KIND_BYTEARRAY ? measure_other
                                                                         : NULL;
    struct room room = {0};
    *bytes = 0;
    if (!measure)
        return true;
    if (!measure(worker->python, found->object, &room))
        return heap_recover_object(worker->heap);
    *kind = room.excess ? WASTE_OVERSIZED : WASTE_EMPTY;
    *bytes = room.excess;

    /* An instance of a subclass has a purpose even without items. */
    return room.excess || room.length || type != type->kind_type ||
           size_of_object(worker, found, bytes);
}
