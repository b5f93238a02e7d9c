#include "object/attributes/field_path.h"

#include "object/attributes/attribute.h"
#include "object/types/c_value.h"

bool field_path_find(const struct path_walk *walk, const char *name, const struct c_field **field)
{
    CLEANUP(attribute_list_free) struct attribute_list list = {0};
    const struct c_fields *fields = c_fields_of(walk->python, walk->object.type);
    *field = NULL;
    if (!fields || !c_fields_find(fields, name, strlen(name)))
        return fields != NULL;
    if (!attribute_list_make(walk->python, walk->object, NULL, &list))
        return false;
    vector_for_each (attribute, &list.attributes) {
        if (attribute->field && !attribute->shadowed && !strcmp(attribute->name, name))
            *field = attribute->field;
    }
    return true;
}

bool field_path_take_bracketed(struct path_walk *walk, const struct c_field **field)
{
    const char *name = walk->next + 1;
    size_t length = *walk->next == '<' ? identifier_length(name) : 0;
    *field = NULL;
    if (!length || name[length] != '>')
        return true;
    const struct c_fields *fields = c_fields_of(walk->python, walk->object.type);
    if (fields && (*field = c_fields_find(fields, name, length)))
        walk->next = name + length + 1;
    return fields != NULL;
}

static bool take_index(struct path_walk *walk, struct c_member *array)
{
    char *end = NULL;
    uint32_t count = array->size / array->element_size;
    int64_t wanted = strtoll(walk->next + 1, &end, 10);
    uint64_t index = wanted < 0 ? count + (uint64_t)wanted : (uint64_t)wanted;
    if (end == walk->next + 1 || *end != ']' || index >= count)
        return fail(ERROR_NOT_FOUND,
                    "%.*s is a C array; give it an integer index within its length of %" PRIu32,
                    (int)(walk->next - walk->path), walk->path, count);
    walk->next = end + 1;
    array->offset += (uint32_t)index * array->element_size;
    array->size = array->element_size;
    array->element_size = 0;
    return true;
}

static bool take_member(struct path_walk *walk, struct c_member *outer)
{
    const char *name = walk->next + 1;
    size_t length = identifier_length(name);
    struct c_member inner;
    int done = (int)(walk->next - walk->path);
    if (!length || struct_follow(outer->nested, name, length, &inner) != PATH_FOUND)
        return fail(
            ERROR_NOT_FOUND,
            "%.*s is a C struct with no field '%.*s'; `obhead print` on it shows its fields", done,
            walk->path, (int)length, name);
    walk->next = name + length;
    inner.offset += outer->offset;
    *outer = inner;
    return true;
}

bool field_path_follow(struct path_walk *walk, const struct c_field *field)
{
    address_t object = walk->object.address;
    struct c_member part = field->member;
    while (part.element_size ? *walk->next == '[' : part.nested && *walk->next == '.') {
        if (!(part.element_size ? take_index : take_member)(walk, &part))
            return false;
    }
    *walk->end = (struct path_end){.location = object + part.offset, .holder = object};
    walk->is_bound = false;
    if (!c_value_get(walk->python, object, &part, &walk->end->value))
        return false;
    return walk->end->value.object || walk->end->value.repr ||
           fail(ERROR_NOT_FOUND,
                "%.*s has no value: the C field is NULL; `obhead attrs` lists those that do",
                (int)(walk->next - walk->path), walk->path);
}
