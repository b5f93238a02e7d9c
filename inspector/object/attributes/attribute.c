#include "object/attributes/attribute.h"

#include "object/attributes/descriptor.h"
#include "object/instance.h"
#include "object/string.h"
#include "object/text/repr.h"
#include "object/types/c_fields.h"
#include "object/types/c_value.h"

struct collector {
    struct python *python;
    struct object object;
    const char *name;
    struct attribute_list *list;
    address_t given_dict;
};

static bool name_by_key(struct collector *collector, struct attribute *attribute)
{
    struct python *python = collector->python;
    CLEANUP(repr_free) struct repr name = {0};
    struct object key;
    attribute->key_is_string = object_open(python, attribute->key, &key) && is_string(key) &&
                               string_append(python, attribute->key, &name.text);
    if (!attribute->key_is_string) {
        text_truncate(&name.text, 0);
        if (!repr_make(python, attribute->key, REPR_BRIEF, &name))
            return false;
        if (name.damage.length)
            collector->list->damage = text_keep(&name.damage, &collector->list->arena);
    }
    attribute->name = text_keep(&name.text, &collector->list->arena);
    attribute->name_length = name.text.length;
    return attribute->name != NULL;
}

/* Adds a dict's entries, each as a copy of `model`. */
static bool add_entries(struct collector *collector, struct dict_cursor *cursor,
                        const struct attribute *model)
{
    struct python *python = collector->python;
    struct dict_entry entry;
    while (collector->name ? dict_find_rest(cursor, collector->name, &entry) && entry.value
                           : dict_next(cursor, &entry)) {
        struct attribute attribute = *model;
        attribute.key = entry.key;
        attribute.location = entry.location;
        attribute.index = entry.index;
        attribute.value.object = entry.value;
        if (!name_by_key(collector, &attribute))
            return false;
        if (model->storage == OBHEAD_STORAGE_CLASS &&
            !descriptor_classify(python, collector->object, &attribute) &&
            !survive_damage(collector->python, &attribute.damage))
            return false;
        if (!vector_push(&collector->list->attributes, attribute))
            return false;
        if (collector->name)
            return true;
    }
    return !cursor->failed;
}

static bool add_instance_entries(struct collector *collector)
{
    struct dict_place place = {.dict = collector->given_dict};
    struct dict_cursor cursor;
    if ((!place.dict && !instance_dict_place(collector->python, collector->object, &place)) ||
        !instance_open_entries(collector->python, collector->object, &place, &cursor))
        return false;
    bool is_inline = place.values && cursor.values == place.values;
    return add_entries(
        collector, &cursor,
        &(struct attribute){.storage = is_inline ? OBHEAD_STORAGE_INLINE : OBHEAD_STORAGE_DICT});
}

/* A search of the heap looks up one name in one class a million times, so misses are cached. */
static bool add_entries_of_owner(struct collector *collector, const struct attribute *model)
{
    struct python *python = collector->python;
    const char *name = collector->name;
    uint16_t hash = 0;
    for (const char *next = name; next && *next; next++)
        hash = (uint16_t)(31 * hash + *next);
    /* The top bits of an address are 0, so the key can use them. */
    address_t key = model->owner.address | (address_t)hash << 48;
    const char *missing = address_map_get(&python->missing_names, key);
    if (name && missing && strcmp(missing, name) == 0)
        return true;

    size_t count = collector->list->attributes.count;
    struct dict_cursor cursor;
    if (!dict_open(python, model->owner.dict, &cursor) || !add_entries(collector, &cursor, model))
        return false;
    if (!name || missing || collector->list->attributes.count > count)
        return true;
    char *kept = arena_copy(&python->arena, name, strlen(name));
    return kept && address_map_put(&python->missing_names, key, kept);
}

static bool add_class_entries(struct collector *collector, const struct class *class,
                              bool from_type)
{
    struct attribute_list *list = collector->list;
    CLEANUP(vector_free) class_list order = {0};
    if (!class_resolution_order(collector->python, class, &order) &&
        !survive_damage(collector->python, &list->damage))
        return false;
    vector_for_each (owner, &order) {
        struct attribute model = {
            .storage = OBHEAD_STORAGE_CLASS, .owner = *owner, .from_type = from_type};
        if (owner->dict && !add_entries_of_owner(collector, &model) &&
            !survive_damage(collector->python, &list->damage))
            return false;
    }
    return true;
}

static bool add_member(struct collector *collector, struct attribute attribute)
{
    struct member *member = &attribute.member;
    if (collector->name && strcmp(collector->name, member->name) != 0)
        return true;
    attribute.name = member->name;
    attribute.name_length = strlen(member->name);
    attribute.key_is_string = attribute.from_type = true;
    attribute.location = collector->object.address + member->offset;
    return (member_get(collector->python, collector->object.address, member, &attribute.value) ||
            survive_damage(collector->python, &attribute.damage)) &&
           vector_push(&collector->list->attributes, attribute);
}

/* Objects/classobject.c returns __dict__, __class__ and the like before it looks in any dict. */
static bool add_classic_fields(struct collector *collector)
{
    struct object object = collector->object;
    struct dict_place place;
    struct attribute field = {.storage = OBHEAD_STORAGE_MEMBER, .intercepts = true};
    if (!instance_dict_place(collector->python, object, &place) ||
        !class_open(collector->python, object.type->address, &field.owner))
        return false;
    field.member =
        (struct member){.name = "__dict__", .code = MEMBER_OBJECT, .offset = place.offset};
    if (!add_member(collector, field))
        return false;
    for (const struct kind_getter *getter = object.type->kind->getters; getter->attribute;
         getter++) {
        field.member.name = getter->attribute;
        field.member.offset = type_getter_offset(object.type, getter->attribute);
        if (!add_member(collector, field))
            return false;
    }
    return true;
}

/* A slot keeps its value after the class has lost the descriptor for it. */
static bool add_unreachable_slots(struct collector *collector)
{
    CLEANUP(address_map_free) struct address_map reachable = {0};
    vector_for_each (attribute, &collector->list->attributes) {
        if (attribute->storage == OBHEAD_STORAGE_SLOT &&
            !address_map_put(&reachable, attribute->member.definition, collector))
            return false;
    }
    for (const struct type *type = collector->object.type; type; type = type->base) {
        struct attribute slot = {.storage = OBHEAD_STORAGE_SLOT, .shadowed = true};
        slot.owner = (struct class){.address = type->address, .type = type};
        for (size_t i = 0; type->has_slots && i < type->member_count; i++) {
            slot.member = type->members[i];
            if (!address_map_get(&reachable, slot.member.definition) &&
                !add_member(collector, slot))
                return false;
        }
    }
    return true;
}

static int compare_names(const struct attribute *a, const struct attribute *b)
{
    if (a->name_length != b->name_length)
        return a->name_length < b->name_length ? -1 : 1;
    return memcmp(a->name, b->name, a->name_length);
}

static int by_name_then_order(const void *left, const void *right)
{
    const struct attribute *a = *(struct attribute *const *)left;
    const struct attribute *b = *(struct attribute *const *)right;
    int by_name = compare_names(a, b);
    return by_name ? by_name : (a > b) - (a < b);
}

/* The class's first entry wins if it is a data descriptor; otherwise the first of all wins. */
static void mark_shadowed_among(struct attribute **same_name, size_t count)
{
    size_t in_class = 0;
    while (in_class < count && !same_name[in_class]->from_type)
        in_class++;
    size_t winner = in_class < count && same_name[in_class]->intercepts ? in_class : 0;
    /* A class's __doc__ is not shadowed by the getter that returns it. */
    address_t returned = same_name[winner]->backing_location;
    for (size_t i = 0; i < count; i++)
        same_name[i]->shadowed = i != winner && !(returned && same_name[i]->location == returned);
}

static bool mark_shadowed(struct attribute_list *list)
{
    CLEANUP(vector_free) VECTOR(struct attribute *) sorted = {0};
    vector_for_each (attribute, &list->attributes) {
        if (attribute->key_is_string && !attribute->shadowed && !vector_push(&sorted, attribute))
            return false;
    }
    vector_sort(&sorted, by_name_then_order);
    for (size_t first = 0, end = 0; first < sorted.count; first = end) {
        while (end < sorted.count && compare_names(sorted.items[first], sorted.items[end]) == 0)
            end++;
        mark_shadowed_among(sorted.items + first, end - first);
    }
    return true;
}

static bool add_own(struct collector *collector)
{
    struct class class;
    if (!is_class(collector->object))
        return add_instance_entries(collector);
    return class_open(collector->python, collector->object.address, &class) &&
           add_class_entries(collector, &class, false);
}

static bool add_inherited(struct collector *collector)
{
    enum kind_id kind = collector->object.type->kind_id;
    struct class class;
    if ((kind == KIND_CLASSIC_INSTANCE || kind == KIND_CLASSIC_CLASS) &&
        !add_classic_fields(collector))
        return false;
    return kind == KIND_CLASSIC_CLASS ||
           (class_of(collector->python, collector->object, &class) &&
            add_class_entries(collector, &class, true) && add_unreachable_slots(collector));
}

/* Cython refuses a property with the name of a cdef attribute, so such a getter only returns it. */
static bool is_getter_of(const struct attribute *attribute, const struct c_field *field)
{
    return field->is_of_cython && attribute->storage == OBHEAD_STORAGE_DESCRIPTOR &&
           attribute->entry.type->kind_id == KIND_GETSET_DESCRIPTOR &&
           attribute->owner.address == field->owner->address;
}

/* Python code cannot get a field by its name, so any attribute of that name comes first. */
static bool add_field(struct collector *collector, const struct c_field *field)
{
    struct python *python = collector->python;
    struct attribute added = {
        .name = field->member.name,
        .name_length = strlen(field->member.name),
        .key_is_string = true,
        .storage = OBHEAD_STORAGE_MEMBER,
        .owner = {.address = field->owner->address, .type = field->owner},
        .location = collector->object.address + field->member.offset,
        .member = {.name = field->member.name, .offset = field->member.offset},
        .field = field,
        .from_type = true,
    };
    if (!c_value_get(python, collector->object.address, &field->member, &added.value) &&
        !survive_damage(python, &added.damage))
        return false;
    vector_for_each (other, &collector->list->attributes) {
        if (!other->key_is_string || compare_names(other, &added) != 0)
            continue;
        if (!is_getter_of(other, field)) {
            added.shadowed = true;
            continue;
        }
        other->field = field;
        other->backing = BACKED_BY_FIELD;
        other->backing_location = added.location;
        other->backing_value = added.value;
        other->damage = added.damage;
        return true;
    }
    return vector_push(&collector->list->attributes, added);
}

static bool add_fields(struct collector *collector)
{
    const struct c_fields *fields = c_fields_of(collector->python, collector->object.type);
    for (size_t i = 0; fields && i < fields->count; i++) {
        if (!add_field(collector, &fields->items[i]))
            return false;
    }
    return fields != NULL;
}

static bool gather(struct collector *collector)
{
    struct attribute_list *list = collector->list;
    return (add_own(collector) || survive_damage(collector->python, &list->damage)) &&
           (add_inherited(collector) || survive_damage(collector->python, &list->damage)) &&
           mark_shadowed(list) && (collector->name || add_fields(collector));
}

bool attribute_list_make(struct python *python, struct object object, const char *name,
                         struct attribute_list *list)
{
    return gather(&(struct collector){python, object, name, list, 0});
}

bool attribute_list_make_with(struct python *python, struct object object, address_t dict,
                              struct attribute_list *list)
{
    return gather(&(struct collector){python, object, NULL, list, dict});
}

void attribute_list_free(struct attribute_list *list)
{
    vector_free(&list->attributes);
    arena_free(&list->arena);
}

const struct attribute *attribute_list_winner(const struct attribute_list *list)
{
    vector_for_each (attribute, &list->attributes) {
        if (!attribute->shadowed)
            return attribute;
    }
    return NULL;
}
