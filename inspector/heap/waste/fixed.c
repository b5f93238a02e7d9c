#include "heap/waste/fixed.h"

#include "object/children.h"
#include "object/dict.h"

enum {
    DEEPEST_CONSTANT = 8
};

struct marker {
    struct worker *worker;
    bool *is_fixed;
    unsigned depth;
};

static bool mark(struct marker marker, address_t address);

/* In Python 3, each base of a class has the class's address as an int of its own. */
static bool mark_keys(struct marker marker, address_t dict)
{
    struct python *python = marker.worker->python;
    struct dict_cursor cursor;
    if (python->features.python2)
        return true;
    if (!dict_open(python, dict, &cursor))
        return false;
    for (struct dict_entry entry; dict_next(&cursor, &entry);) {
        if (!mark(marker, entry.key))
            return false;
    }
    return !cursor.failed;
}

static bool mark_child(struct child_visitor *visitor, const struct child *child)
{
    const struct marker *marker = visitor->context;
    bool has_subclasses = child->name && strcmp(child->name, "tp_subclasses") == 0;
    return mark(*marker, child->object) && (!has_subclasses || mark_keys(*marker, child->object));
}

static bool mark_children(struct marker marker, struct object holder)
{
    marker.depth++;
    return object_visit_children(marker.worker->python, holder,
                                 &(struct child_visitor){mark_child, .context = &marker});
}

/* Returns at a marked object, so that tuples which share their items take no longer than others. */
static bool mark(struct marker marker, address_t address)
{
    object_id id = object_set_id(marker.worker->heap->objects, address);
    struct heap_object found;
    if (!id || __atomic_exchange_n(&marker.is_fixed[id], true, __ATOMIC_RELAXED))
        return true;
    return heap_object_open(marker.worker, address, &found) &&
           (found.object.type->kind_id != KIND_TUPLE || marker.depth > DEEPEST_CONSTANT ||
            mark_children(marker, found.object));
}

/* ABCMeta gives each class a frozenset of its own, which is nearly always empty. */
static bool mark_abstract_methods(struct marker marker, address_t class)
{
    struct python *python = marker.worker->python;
    const struct type *type = type_at(python, class);
    struct dict_entry entry = {0};
    address_t dict = 0;
    return type && type_dict(python, type, &dict) &&
           (!dict || dict_find(python, dict, "__abstractmethods__", &entry)) &&
           mark(marker, entry.value);
}

bool fixed_mark_parts(struct worker *worker, struct object object, bool *is_fixed)
{
    struct marker marker = {worker, .is_fixed = is_fixed};
    enum kind_id kind = object.type->kind_id;
    if (kind != KIND_CODE && kind != KIND_TYPE)
        return true;
    return (mark_children(marker, object) &&
            (kind == KIND_CODE || mark_abstract_methods(marker, object.address))) ||
           heap_recover_object(worker->heap);
}
