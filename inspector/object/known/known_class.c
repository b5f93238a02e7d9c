#include "object/known/known_class.h"

#include "object/class.h"
#include "object/instance.h"

static const struct known_class *find_by_name(struct python *python, const char *name)
{
    for (const struct known_class *const *known = python->known_classes; *known; known++) {
        if (is_listed_name(name, (*known)->names, COUNT_OF((*known)->names)))
            return *known;
    }
    return NULL;
}

const struct known_class *known_class_of(struct python *python, const struct type *type)
{
    struct type *cached = address_map_get(&python->types, type->address);
    for (; type && !cached->has_sought_known_class && !cached->known_class; type = type->base)
        cached->known_class = find_by_name(python, type_name(python, type));
    cached->has_sought_known_class = true;
    return cached->known_class;
}

static const struct known_class *find_classic(struct python *python, struct object object)
{
    CLEANUP(vector_free) class_list order = {0};
    const struct known_class *known = NULL;
    struct class class;
    if (class_of(python, object, &class) && class_resolution_order(python, &class, &order)) {
        for (size_t i = 0; i < order.count && !known; i++)
            known = find_by_name(python, class_name(python, &order.items[i]));
    }
    return known;
}

const struct known_class *known_class_to_print(struct python *python, struct object object)
{
    const struct known_class *known = object.type->kind_id == KIND_CLASSIC_INSTANCE
                                          ? find_classic(python, object)
                                          : known_class_of(python, object.type);
    struct special repr;
    if (!known || known->prints_subclasses ||
        is_listed_name(type_name(python, object.type), known->names, COUNT_OF(known->names)))
        return known;
    return class_find_special(python, object, "__repr__", &repr) && repr.owner &&
                   is_listed_name(repr.owner, known->names, COUNT_OF(known->names))
               ? known
               : NULL;
}

bool known_class_was_refuted(void)
{
    return error_is_damage() || error_last()->code == ERROR_UNSUPPORTED;
}

bool known_derives_from(struct python *python, const struct type *type, const char *name)
{
    while (type && strcmp(type_name(python, type), name) != 0)
        type = type->base;
    return type != NULL;
}

bool known_check_owner(struct python *python, struct object object, const char *name,
                       const char *prefix)
{
    struct special found;
    return class_find_special(python, object, name, &found) &&
           known_expect(found.owner && strncmp(found.owner, prefix, strlen(prefix)) == 0);
}

bool known_take_getter(struct path_walk *walk, const char *name, const char *prefix)
{
    struct path_walk ahead = *walk;
    return path_take_name(&ahead, name) &&
           known_check_owner(walk->python, walk->object, name, prefix) &&
           path_take_name(walk, name);
}

bool known_open_stored(struct python *python, struct object object, const char *name,
                       struct object *value)
{
    const struct member *member = type_find_member(object.type, name);
    struct member_value stored = {0};
    return (member ? member_get(python, object.address, member, &stored)
                   : instance_find(python, object, name, &stored.object)) &&
           known_expect(stored.object) && object_open(python, stored.object, value);
}

bool known_read_member(struct python *python, struct object object, const char *name,
                       uint64_t *value)
{
    const struct member *member = type_find_member(object.type, name);
    struct c_member c = member ? member_as_c(member) : (struct c_member){0};
    return known_expect(c.size && c.holds != C_OBJECT) &&
           read_field(python, object.address, (struct field){.offset = c.offset, .size = c.size},
                      value);
}

bool known_read_struct(struct python *python, struct object object, size_t shape, struct view *view)
{
    const struct known_class *known = known_class_of(python, object.type);
    const struct type *type = object.type;
    struct shape found = {0};
    while (type && !(known &&
                     is_listed_name(type_name(python, type), known->names, COUNT_OF(known->names))))
        type = type->base;
    return known_expect(type) && type_load_shape(python, type, shape, &found) &&
           known_expect(found.size) && read_view(python, object.address, found, view);
}

bool known_open_items(struct python *python, struct object sequence, struct known_items *items)
{
    enum kind_id kind = sequence.type->kind_id;
    items->words = sequence.address + python->layout->tuple.items.offset;
    return known_expect(kind == KIND_LIST || kind == KIND_TUPLE) &&
           sequence.type->kind->length(python, sequence, &items->count) &&
           (kind == KIND_TUPLE ||
            read_field(python, sequence.address, python->layout->list.items, &items->words));
}

bool known_open_item(struct python *python, struct known_items items, uint64_t index,
                     struct object *item)
{
    address_t address = 0;
    return known_expect(index < items.count) &&
           read_word(python, items.words + index * WORD, &address) &&
           object_open(python, address, item);
}

/* The Itanium C++ ABI puts a type_info's address before a vtable's first function. */
bool known_read_cxx_class(struct python *python, address_t object, struct text *name)
{
    address_t vtable = 0;
    address_t type_info = 0;
    address_t characters = 0;
    return read_word(python, object, &vtable) &&
           known_expect(target_module_at(python->target, vtable)) &&
           read_word(python, vtable - WORD, &type_info) &&
           read_word(python, type_info + WORD, &characters) &&
           read_c_string(python, characters, name);
}
