/* Operations on one C struct: following a path of members, comparing, and naming classes. */
#include "layout/catalog.h"

#include "base/error.h"

#include <string.h>

static const char *const class_names[] = {
    [C_SIGNED] = "signed",     [C_UNSIGNED] = "unsigned", [C_CHAR] = "char",
    [C_FLOAT] = "float",       [C_POINTER] = "pointer",   [C_STRING] = "string",
    [C_FUNCTION] = "function", [C_OBJECT] = "object",     [C_STRUCT] = "struct",
};

const char *c_class_name(enum c_class holds)
{
    return class_names[holds];
}

bool c_class_parse(const char *name, enum c_class *holds)
{
    for (*holds = 0; *holds < COUNT_OF(class_names); ++*holds)
        if (strcmp(class_names[*holds], name) == 0)
            return true;
    return fail(ERROR_CORRUPT, "a field holds '%s', which is no kind of value", name);
}

static bool find_member(const struct c_struct *outer, const char *name, size_t length,
                        struct c_member *found)
{
    for (size_t index = 0; index < outer->member_count; index++) {
        const struct c_member *member = &outer->members[index];
        if (member->name[0] == '\0') {
            if (member->nested && find_member(member->nested, name, length, found)) {
                found->offset += member->offset;
                return true;
            }
        } else if (strncmp(member->name, name, length) == 0 && member->name[length] == '\0') {
            *found = *member;
            return true;
        }
    }
    return false;
}

static bool select_element(struct c_member *array, uint64_t index)
{
    bool is_flexible = array->size == 0;
    if (!array->element_size || (!is_flexible && index >= array->size / array->element_size))
        return false;
    array->offset += (uint32_t)index * array->element_size;
    array->size = array->element_size;
    array->element_size = 0;
    return true;
}

enum path_outcome struct_follow(const struct c_struct *outer, const char *path, size_t length,
                                struct c_member *found)
{
    const char *dot = memchr(path, '.', length);
    size_t step = dot ? (size_t)(dot - path) : length;
    const char *bracket = memchr(path, '[', step);
    if (!find_member(outer, path, bracket ? (size_t)(bracket - path) : step, found) ||
        (bracket && !select_element(found, strtoull(bracket + 1, NULL, 10))))
        return PATH_ABSENT;
    if (!dot)
        return PATH_FOUND;
    if (!found->nested)
        return found->holds == C_STRUCT ? PATH_LEFT_OUT : PATH_ABSENT;

    uint32_t offset = found->offset;
    enum path_outcome outcome = struct_follow(found->nested, dot + 1, length - step - 1, found);
    found->offset += offset;
    return outcome;
}

static bool member_equals(const struct c_member *one, const struct c_member *other)
{
    return one->offset == other->offset && one->size == other->size &&
           one->element_size == other->element_size && one->holds == other->holds &&
           one->bit_shift == other->bit_shift && one->bit_width == other->bit_width &&
           strcmp(one->name, other->name) == 0 && strcmp(one->type, other->type) == 0 &&
           struct_equals(one->nested, other->nested);
}

bool struct_equals(const struct c_struct *one, const struct c_struct *other)
{
    if (!one || !other || one == other)
        return one == other;
    if (one->size != other->size || one->is_union != other->is_union ||
        one->member_count != other->member_count)
        return false;
    for (size_t index = 0; index < one->member_count; index++)
        if (!member_equals(&one->members[index], &other->members[index]))
            return false;
    return true;
}

bool struct_is_object(const struct c_struct *declaration)
{
    struct c_member type;
    for (; declaration && declaration->member_count; declaration = declaration->members[0].nested)
        if (find_member(declaration, "ob_type", strlen("ob_type"), &type))
            return true;
    return false;
}
