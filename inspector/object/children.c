#include "object/children.h"

#include "object/instance.h"

bool children_visit_array(struct python *python, address_t array, uint64_t count,
                          uint64_t first_index, struct child_visitor *visitor)
{
    for (uint64_t i = max_u64(visitor->first_index, first_index) - first_index; i < count; i++) {
        struct child child = {.via = VIA_INDEX, .index = first_index + i};
        if (!children_visit_word(python, array + i * WORD, child, visitor))
            return false;
    }
    return true;
}

static bool visit_reference_words(struct python *python, struct object object,
                                  struct child_visitor *visitor)
{
    const struct type *type = object.type;
    uint64_t size = type->basicsize;
    uint32_t borrowed_offset = UINT32_MAX;
    if (type->kind_id == KIND_TYPE) {
        struct form form; /* a static type is smaller than a heap type */
        if (!object_form(python, object, &form))
            return false;
        size = form.size;
        /* The initializer of a static type names its base without taking a reference. */
        if (size == python->layout->type.shape.size)
            borrowed_offset = python->layout->type.base.offset;
    }
    for (size_t i = 0; i < type->reference_count; i++) {
        const struct reference_word *word = &type->references[i];
        struct child child = {.via = word->is_attribute ? VIA_ATTRIBUTE : VIA_FIELD,
                              .name = word->name,
                              .is_borrowed = word->offset == borrowed_offset};
        if (word->offset < size &&
            !children_visit_word(python, object.address + word->offset, child, visitor))
            return false;
    }
    return true;
}

static bool visit_instance_dict(struct python *python, struct object object,
                                struct child_visitor *visitor)
{
    struct dict_place place;
    if (!instance_dict_place(python, object, &place))
        return false;
    struct child dict = {
        .via = VIA_ATTRIBUTE,
        .name = "__dict__",
        .object = place.dict,
        .location = place.location,
    };
    if (place.dict && !visitor->visit(visitor, &dict))
        return false;
    if (!place.values)
        return true;

    struct dict_cursor cursor;
    struct dict_entry entry;
    place.dict = 0;
    if (!instance_open_entries(python, object, &place, &cursor))
        return false;
    while (dict_next(&cursor, &entry)) {
        struct child child = {
            .via = VIA_ATTRIBUTE,
            .key = entry.key,
            .object = entry.value,
            .location = entry.location,
        };
        if (!visitor->visit(visitor, &child))
            return false;
    }
    return !cursor.failed;
}

bool object_visit_children(struct python *python, struct object object,
                           struct child_visitor *visitor)
{
    const struct kind *kind = object.type->kind;
    return (!kind->items || kind->items(python, object, visitor)) &&
           visit_reference_words(python, object, visitor) &&
           visit_instance_dict(python, object, visitor);
}
