#include "object/types/reference_words.h"

#include "object/identifier.h"

typedef VECTOR(struct reference_word) reference_words;

static bool add_reference(reference_words *words, const struct type *type,
                          struct reference_word word)
{
    if (word.offset == type->dictoffset || word.offset == type->weaklistoffset)
        return true;
    /* A class may have thousands of slots, which never repeat a word, so they skip the search. */
    for (size_t i = 0; i < words->count && !type->has_slots; i++) {
        if (words->items[i].offset == word.offset) {
            if (!words->items[i].is_attribute)
                words->items[i] = word;
            return true;
        }
    }
    return vector_push(words, word);
}

static const char *attribute_for(const struct kind *kind, const char *c_field)
{
    for (const struct kind_getter *getter = kind->getters; getter && getter->attribute; getter++) {
        if (strcmp(getter->c_field, c_field) == 0)
            return getter->attribute;
    }
    return NULL;
}

static bool add_fields(reference_words *words, const struct type *type,
                       const struct c_struct *declaration, uint32_t base, uint32_t header_size)
{
    const struct kind *kind = type->kind;
    for (size_t i = 0; i < declaration->member_count; i++) {
        const struct c_member *field = &declaration->members[i];
        uint32_t offset = base + field->offset;
        if (field->element_size ||
            is_listed_name(field->name, kind->borrowed, COUNT_OF(kind->borrowed)))
            continue;
        if (field->nested && !field->nested->is_union &&
            !add_fields(words, type, field->nested, offset, header_size))
            return false;
        if (field->holds != C_OBJECT || offset < header_size)
            continue;
        const char *attribute = attribute_for(kind, field->name);
        struct reference_word word = {attribute ? attribute : field->name, offset, attribute};
        if (!add_reference(words, type, word))
            return false;
    }
    return true;
}

static bool add_members(reference_words *words, const struct type *type)
{
    for (size_t i = 0; i < type->member_count; i++) {
        const struct member *member = &type->members[i];
        bool holds_object = member->code == MEMBER_OBJECT || member->code == MEMBER_OBJECT_OR_UNSET;
        /* Past tp_basicsize lie a struct sequence's items, which its kind visits. */
        if (holds_object && member->offset < type->basicsize &&
            !add_reference(words, type,
                           (struct reference_word){member->name, (uint32_t)member->offset, true}))
            return false;
    }
    return true;
}

bool reference_words_list(struct python *python, struct type *type)
{
    CLEANUP(vector_free) reference_words words = {0};
    const struct type *base = type->base;
    for (size_t i = 0; base && i < base->reference_count; i++) {
        if (!vector_push(&words, base->references[i]))
            return false;
    }
    if (type->kind_type == type && type->kind->owns_fields &&
        !add_fields(&words, type, type->declaration, 0, python->layout->object.shape.size))
        return false;
    if (!add_members(&words, type))
        return false;
    type->reference_count = words.count;
    type->references = arena_copy(&python->arena, words.items, words.count * sizeof *words.items);
    return type->references != NULL;
}
