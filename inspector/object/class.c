#include "object/class.h"

#include "object/children.h"
#include "object/dict.h"
#include "object/string.h"

static bool class_from_type(struct python *python, const struct type *type, struct class *class)
{
    if (!type)
        return false;
    *class = (struct class){.address = type->address, .type = type};
    return type_dict(python, type, &class->dict);
}

bool class_open(struct python *python, address_t address, struct class *class)
{
    struct object object;
    if (!python->features.python2 || !object_open(python, address, &object) ||
        object.type->kind_id != KIND_CLASSIC_CLASS)
        return class_from_type(python, type_at(python, address), class);
    *class = (struct class){.address = address};
    return read_field(python, address, python->layout->classic_class.dict, &class->dict);
}

bool class_of(struct python *python, struct object object, struct class *class)
{
    address_t address = 0;
    if (object.type->kind_id != KIND_CLASSIC_INSTANCE)
        return class_from_type(python, object.type, class);
    return read_field(python, object.address, python->layout->classic_instance.class, &address) &&
           class_open(python, address, class);
}

const char *class_name(struct python *python, const struct class *class)
{
    if (class->type)
        return type_name(python, class->type);

    SCOPED_TEXT(name);
    struct dict_entry module;
    if (dict_find(python, class->dict, "__module__", &module) && module.value &&
        string_append(python, module.value, &name))
        text_append_char(&name, '.');
    const char *kept =
        string_append_field(python, class->address, python->layout->classic_class.name, &name)
            ? text_keep(&name, &python->arena)
            : NULL;
    return kept ? kept : "<unreadable class>";
}

struct order_walk {
    struct python *python;
    class_list *order;
    struct address_map *seen;
};

static bool add_class(struct order_walk *walk, address_t address, bool *is_new)
{
    struct class class;
    *is_new = !address_map_get(walk->seen, address);
    if (walk->order->count >= MAX_CLASS_DEPTH)
        return fail_at(ERROR_CORRUPT, address, "a class has more than %d bases", MAX_CLASS_DEPTH);
    return !*is_new ||
           (class_open(walk->python, address, &class) && vector_push(walk->order, class) &&
            address_map_put(walk->seen, address, walk));
}

static bool visit_class_tuple(struct order_walk *walk, address_t base, struct field field,
                              bool (*visit)(struct child_visitor *, const struct child *))
{
    address_t address = 0;
    struct object tuple;
    struct child_visitor visitor = {.visit = visit, .context = walk};
    return read_field(walk->python, base, field, &address) &&
           object_open_as(walk->python, address, KIND_TUPLE, &tuple) &&
           tuple.type->kind->items(walk->python, tuple, &visitor);
}

static bool add_listed_class(struct child_visitor *visitor, const struct child *child)
{
    bool is_new = false;
    return add_class(visitor->context, child->object, &is_new);
}

/* Adds a classic class and its bases, depth first and left to right. */
static bool add_classic_class(struct child_visitor *visitor, const struct child *child)
{
    struct order_walk *walk = visitor->context;
    bool is_new = false;
    return add_class(walk, child->object, &is_new) &&
           (!is_new ||
            visit_class_tuple(walk, child->object, walk->python->layout->classic_class.bases,
                              add_classic_class));
}

bool class_bases(struct python *python, const struct class *class, class_list *bases)
{
    CLEANUP(address_map_free) struct address_map seen = {0};
    struct order_walk walk = {python, bases, &seen};
    struct field field =
        class->type ? python->layout->type.bases : python->layout->classic_class.bases;
    address_t tuple = 0;
    return read_field(python, class->address, field, &tuple) &&
           (!tuple || visit_class_tuple(&walk, class->address, field, add_listed_class));
}

bool class_resolution_order(struct python *python, const struct class *class, class_list *order)
{
    CLEANUP(address_map_free) struct address_map seen = {0};
    struct order_walk walk = {python, order, &seen};
    struct field mro = python->layout->type.mro;
    if (!class->type)
        return add_classic_class(&(struct child_visitor){.context = &walk},
                                 &(struct child){.object = class->address});
    if (view_get(class->type->view, mro))
        return visit_class_tuple(&walk, class->address, mro, add_listed_class);

    /* A type that is not ready has only its chain of bases. */
    for (const struct type *type = class->type; type; type = type->base) {
        bool is_new = false;
        if (!add_class(&walk, type->address, &is_new))
            return false;
    }
    return true;
}

bool class_find_special(struct python *python, struct object object, const char *name,
                        struct special *special)
{
    CLEANUP(vector_free) class_list order = {0};
    struct class class;
    *special = (struct special){0};
    if (!class_of(python, object, &class) || !class_resolution_order(python, &class, &order))
        return false;
    vector_for_each (owner, &order) {
        struct dict_entry entry;
        if (!dict_find(python, owner->dict, name, &entry))
            return false;
        if (entry.value) {
            special->owner = class_name(python, owner);
            return object_open(python, entry.value, &special->method);
        }
    }
    return true;
}
