#include "object/attributes/descriptor.h"

#include "object/children.h"
#include "object/instance.h"
#include "object/integer.h"

/* Returns false for a subclass of a built-in descriptor that defines its own __get__. */
static bool has_built_in_get(const struct python *python, struct object entry)
{
    struct field get = python->layout->type.descr_get;
    return view_get(entry.type->view, get) == view_get(entry.type->kind_type->view, get);
}

bool descriptor_is_method(const struct python *python, struct object entry)
{
    enum kind_id kind = entry.type->kind_id;
    return has_built_in_get(python, entry) &&
           (kind == KIND_FUNCTION || kind == KIND_METHOD || kind == KIND_METHOD_DESCRIPTOR ||
            kind == KIND_SLOT_WRAPPER || kind == KIND_CLASS_METHOD || kind == KIND_STATIC_METHOD);
}

/* Whether a get through the class, with no instance, returns the descriptor itself. */
static bool gives_itself(const struct python *python, struct object entry)
{
    enum kind_id kind = entry.type->kind_id;
    return has_built_in_get(python, entry) &&
           (kind == KIND_PROPERTY || kind == KIND_MEMBER_DESCRIPTOR ||
            kind == KIND_GETSET_DESCRIPTOR || kind == KIND_TUPLE_GETTER);
}

/* A descriptor that was copied into an unrelated class refuses its instances. */
static bool find_applicable_owner(struct python *python, struct object object, struct object entry,
                                  const struct type **owner)
{
    address_t address = 0;
    if (!read_field(python, entry.address, python->layout->member_descriptor.owner, &address))
        return false;
    *owner = type_at(python, address);
    if (!*owner)
        return false;
    /* A mixin adds no fields, so it need not be among the bases by tp_base. */
    if (entry.type->kind_id == KIND_MEMBER_DESCRIPTOR && !type_extends(object.type, address))
        *owner = NULL;
    return true;
}

static bool classify_member(struct python *python, struct object object, const struct type *owner,
                            struct attribute *attribute)
{
    address_t definition = 0;
    if (!read_field(python, attribute->entry.address, python->layout->member_descriptor.definition,
                    &definition) ||
        !member_read(python, definition, &attribute->member))
        return false;
    attribute->storage = owner->has_slots ? OBHEAD_STORAGE_SLOT : OBHEAD_STORAGE_MEMBER;
    attribute->location = object.address + attribute->member.offset;
    return member_get(python, object.address, &attribute->member, &attribute->value);
}

static bool set_backing(struct attribute *attribute, enum backing backing, address_t location,
                        address_t value)
{
    attribute->backing = backing;
    attribute->backing_location = location;
    attribute->backing_value.object = value;
    return true;
}

static bool back_by_field(struct python *python, address_t location, struct attribute *attribute)
{
    return set_backing(attribute, BACKED_BY_FIELD, location, 0) &&
           read_word(python, location, &attribute->backing_value.object);
}

/* Objects/typeobject.c: a heap type has __module__ and __doc__ in its dict, a static one not. */
static bool back_type_getter(struct python *python, struct object object, const char *name,
                             uint32_t offset, struct attribute *attribute)
{
    struct class class;
    struct dict_entry entry;
    if (!class_open(python, object.address, &class))
        return false;
    bool is_heap = class.type && (class.type->flags & TYPE_FLAG_HEAP);
    if (offset && (is_heap || offset < python->layout->type.shape.size))
        return back_by_field(python, object.address + offset, attribute);
    if (!is_heap || (strcmp(name, "__module__") != 0 && strcmp(name, "__doc__") != 0))
        return true;
    struct object value;
    if (!dict_find(python, class.dict, name, &entry) ||
        (entry.value && !object_open(python, entry.value, &value)))
        return false;
    /* The getter of __doc__ asks a descriptor for its value. */
    if (entry.value && view_get(value.type->view, python->layout->type.descr_get))
        return true;
    return set_backing(attribute, BACKED_BY_DICT_ENTRY, entry.location, entry.value);
}

static bool back_dict_getter(struct python *python, struct object object,
                             struct attribute *attribute)
{
    struct dict_place place;
    return instance_dict_place(python, object, &place) &&
           (place.kind == OBHEAD_DICT_NONE ||
            set_backing(attribute, BACKED_BY_FIELD, place.location, place.dict));
}

struct item_search {
    const char *name;
    struct attribute *attribute;
    bool has_ended;
};

static bool take_named_item(struct child_visitor *visitor, const struct child *child)
{
    struct item_search *search = visitor->context;
    search->has_ended = child->via != VIA_ATTRIBUTE || !child->name;
    if (!search->has_ended && strcmp(child->name, search->name) == 0)
        set_backing(search->attribute, BACKED_BY_FIELD, child->location, child->object);
    return !search->has_ended;
}

/* A kind's items start with any attributes that the layout has no field for: `tzinfo`, `base`. */
static bool back_by_item(struct python *python, struct object object, const char *name,
                         struct attribute *attribute)
{
    struct item_search search = {.name = name, .attribute = attribute};
    struct child_visitor visitor = {.visit = take_named_item, .context = &search};
    const struct kind *kind = object.type->kind;
    return !kind->items || kind->items(python, object, &visitor) || search.has_ended;
}

/* Finds what a getter of the interpreter returns. An extension's getter may do anything. */
static bool find_backing(struct python *python, struct object object, const struct type *owner,
                         struct attribute *attribute)
{
    const struct layout *layout = python->layout;
    address_t definition = 0;
    address_t getter = 0;
    if (!read_field(python, attribute->entry.address, layout->getset_descriptor.definition,
                    &definition) ||
        !read_field(python, definition, layout->getset_def.get, &getter))
        return false;
    bool is_of_kind_type = owner == object.type->kind_type;
    if (!is_of_kind_type && target_module_at(python->target, getter) != layout->interpreter)
        return true;

    /* A class may keep a getter under any name, so only its definition says what it gets. */
    SCOPED_TEXT(own_name);
    address_t name_address = 0;
    if (!read_field(python, definition, layout->getset_def.name, &name_address) ||
        !read_c_string(python, name_address, &own_name))
        return false;
    const char *name = text_string(&own_name);
    uint32_t offset = is_of_kind_type ? type_getter_offset(owner, name) : 0;
    if (strcmp(name, "__dict__") == 0)
        return back_dict_getter(python, object, attribute);
    if (is_of_kind_type && owner->kind_id == KIND_TYPE)
        return back_type_getter(python, object, name, offset, attribute);
    if (offset)
        return back_by_field(python, object.address + offset, attribute);
    if (strcmp(name, "__class__") == 0 && !owner->base)
        return back_by_field(python, object.address + layout->object.type.offset, attribute);
    if (strcmp(name, "__weakref__") == 0 && object_weaklist_offset(object))
        return back_by_field(python, object.address + object_weaklist_offset(object), attribute);
    return !is_of_kind_type || back_by_item(python, object, name, attribute);
}

/* Finds the index of a property(itemgetter(index)), unless __getitem__ is written in Python. */
static bool find_property_index(struct python *python, struct object tuple, struct object property,
                                int64_t *index)
{
    const struct layout *layout = python->layout;
    address_t address = 0;
    struct object getter;
    struct special get_item;
    if (!read_field(python, property.address, layout->property.get, &address) ||
        (address && !object_open(python, address, &getter)))
        return false;
    if (!address || getter.type->kind_id != KIND_ITEM_GETTER)
        return true;
    if (!class_find_special(python, tuple, "__getitem__", &get_item) ||
        !read_field(python, getter.address, layout->item_getter.item, &address))
        return false;
    return !get_item.owner || get_item.method.type->kind_id != KIND_SLOT_WRAPPER ||
           integer_read(python, address, index) || error_last()->code == ERROR_UNSUPPORTED;
}

static bool back_tuple_field(struct python *python, struct object tuple,
                             struct attribute *attribute)
{
    const struct layout *layout = python->layout;
    struct object entry = attribute->entry;
    int64_t index = -1;
    uint64_t length = 0;
    if (entry.type->kind_id == KIND_TUPLE_GETTER &&
        !read_field(python, entry.address, layout->tuple_getter.index, (uint64_t *)&index))
        return false;
    if (entry.type->kind_id == KIND_PROPERTY && has_built_in_get(python, entry) &&
        !find_property_index(python, tuple, entry, &index))
        return false;
    return tuple.type->kind->length(python, tuple, &length) &&
           ((uint64_t)index >= length ||
            back_by_field(python, tuple.address + layout->tuple.items.offset + index * WORD,
                          attribute));
}

bool descriptor_classify(struct python *python, struct object object, struct attribute *attribute)
{
    const struct layout *layout = python->layout;
    if (!object_open(python, attribute->value.object, &attribute->entry))
        return false;
    struct object entry = attribute->entry;
    if (!view_get(entry.type->view, layout->type.descr_get) ||
        descriptor_is_method(python, entry) ||
        (!attribute->from_type && gives_itself(python, entry)))
        return true;

    attribute->storage = OBHEAD_STORAGE_DESCRIPTOR;
    attribute->value.object = 0;
    if (!attribute->from_type)
        return true;
    /* A classic instance looks in its own dict first, whatever its class holds. */
    attribute->intercepts = view_get(entry.type->view, layout->type.descr_set) &&
                            object.type->kind_id != KIND_CLASSIC_INSTANCE;
    enum kind_id kind = entry.type->kind_id;
    if (kind != KIND_MEMBER_DESCRIPTOR && kind != KIND_GETSET_DESCRIPTOR)
        return object.type->kind_id != KIND_TUPLE || back_tuple_field(python, object, attribute);

    const struct type *owner = NULL;
    if (!find_applicable_owner(python, object, entry, &owner))
        return false;
    return !owner ||
           (kind == KIND_MEMBER_DESCRIPTOR ? classify_member(python, object, owner, attribute)
                                           : find_backing(python, object, owner, attribute));
}
