#include "object/types/c_fields.h"

#include "object/types/struct_match.h"
#include "target/moment.h"

struct collector {
    struct python *python;
    const struct type *type;
    bool is_of_cython;
    VECTOR(struct c_field) fields;
};

/* Whether a standard module is linked into the interpreter differs by build, so all are left out.
 */
static bool is_extension(const struct python *python, const struct module *module)
{
    return module && module != python->layout->interpreter &&
           !strstr(module_path(module), "/lib-dynload/");
}

static bool has_other_name(const struct type *type, uint32_t offset)
{
    if (offset == type->dictoffset || offset == type->weaklistoffset)
        return true;
    for (; type; type = type->base) {
        for (size_t i = 0; i < type->member_count; i++) {
            if (type->members[i].offset == offset && member_as_c(&type->members[i]).size)
                return true;
        }
    }
    return false;
}

static bool add_field(struct collector *collector, struct c_member member)
{
    struct python *python = collector->python;
    const struct type *owner = collector->type;
    while (owner->base && member.offset < owner->base->basicsize)
        owner = owner->base;
    bool is_wanted = *member.name && member.size && strcmp(member.name, "__pyx_vtab") != 0 &&
                     member.offset + member.size <= collector->type->basicsize &&
                     member.offset >= collector->type->kind_type->basicsize &&
                     is_extension(python, struct_match_module(python, owner)) &&
                     (member.nested || !has_other_name(collector->type, member.offset));
    return !is_wanted || vector_push(&collector->fields,
                                     (struct c_field){member, owner, collector->is_of_cython});
}

/* The fields of a base's struct and of an anonymous one go by their own names. */
static bool add_struct(struct collector *collector, const struct c_struct *declaration,
                       uint32_t start)
{
    for (size_t i = 0; i < declaration->member_count; i++) {
        struct c_member member = declaration->members[i];
        member.offset += start;
        bool is_transparent =
            member.nested && !member.element_size && (!*member.name || !member.offset);
        if (is_transparent ? !add_struct(collector, member.nested, member.offset)
                           : !add_field(collector, member))
            return false;
    }
    return true;
}

static bool has_local_dwarf(struct python *python, const struct type *type)
{
    struct module *module = struct_match_module(python, type);
    struct binary *binary = is_extension(python, module) ? module_binary(module) : NULL;
    layout_lock();
    bool has_dwarf = binary && binary_local_debug_file(binary);
    layout_unlock();
    return has_dwarf;
}

/* If its own struct is unknown, an instance still starts with the struct of a base. */
static bool collect(struct collector *collector)
{
    struct python *python = collector->python;
    for (const struct type *type = collector->type; (type = struct_match_type(python, type));
         type = type->base) {
        CLEANUP(struct_match_free) struct struct_match match = {0};
        if (!has_local_dwarf(python, type))
            continue;
        target_give_up_pause(python->target);
        if (!struct_match_find(python, type, &match))
            return false;
        if (match.certain) {
            collector->is_of_cython = struct_is_of_cython(match.certain);
            return add_struct(collector, match.certain, 0);
        }
    }
    return true;
}

const struct c_fields *c_fields_of(struct python *python, const struct type *type)
{
    static const struct c_fields none;
    struct type *cached = address_map_get(&python->types, type->address);
    if (cached->c_fields)
        return cached->c_fields;
    struct collector collector = {.python = python, .type = type};
    struct c_fields fields = {0};
    if (collect(&collector) && !(fields.count = collector.fields.count))
        cached->c_fields = &none;
    else if (fields.count && (fields.items = arena_copy(&python->arena, collector.fields.items,
                                                        fields.count * sizeof *fields.items)))
        cached->c_fields = arena_copy(&python->arena, &fields, sizeof fields);
    vector_free(&collector.fields);
    return cached->c_fields;
}

const struct c_field *c_fields_find(const struct c_fields *fields, const char *name, size_t length)
{
    /* A subtype's field hides that of a base. */
    for (size_t i = fields->count; i--;) {
        const char *own = fields->items[i].member.name;
        if (strncmp(own, name, length) == 0 && !own[length])
            return &fields->items[i];
    }
    return NULL;
}
