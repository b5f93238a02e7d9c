#include "object/types/struct_match.h"

#include "object/member.h"
#include "object/types/definitions.h"
#include "object/types/struct_fit.h"

enum {
    MAX_CHECKED_DEFINITIONS = 4 /* of a type's methods, and of its getsets */
};

void struct_match_free(struct struct_match *match)
{
    vector_free(&match->candidates);
}

/* A heap type lies in no module, but some of its pointers lead into the module that made it. */
struct module *struct_match_module(struct python *python, const struct type *type)
{
    const struct layout *layout = python->layout;
    struct module *found = target_module_at(python->target, type->address);
    address_t pointers[] = {
        view_get(type->view, layout->type_tables.methods),
        view_get(type->view, layout->type_tables.getset),
        type->member_count ? type->members->definition : 0,
        view_get(type->view, layout->type.name),
        view_get(type->view, layout->type.dealloc),
        view_get(type->view, layout->type_tables.new),
        view_get(type->view, layout->type_tables.init),
    };
    if (found)
        return found;
    if (pointers[2] && !read_field(python, pointers[2], layout->member_def.name, &pointers[2]))
        pointers[2] = 0;
    for (size_t i = 0; i < COUNT_OF(pointers) && (!found || found == layout->interpreter); i++) {
        struct module *module = target_module_at(python->target, pointers[i]);
        found = module ? module : found;
    }
    return found;
}

/* A variable-size object's struct may declare its first item, which tp_basicsize leaves out. */
static bool has_size_of(const struct c_struct *declaration, const struct type *type)
{
    if (declaration->size == type->basicsize || !type->itemsize || !declaration->member_count)
        return declaration->size == type->basicsize;
    const struct c_member *last = &declaration->members[declaration->member_count - 1];
    return last->element_size && last->offset == type->basicsize;
}

static bool fits(const struct c_struct *declaration, const struct type *type)
{
    return has_size_of(declaration, type) && struct_has_members_of(declaration, type);
}

static bool is_candidate(const struct struct_match *match, const struct c_struct *declaration)
{
    vector_for_each (candidate, &match->candidates) {
        if (*candidate == declaration)
            return true;
    }
    return false;
}

static bool list_candidates(const struct catalog *catalog, struct struct_match *match)
{
    for (size_t i = 0; i < catalog_entry_count(catalog); i++) {
        const struct c_struct *declaration = catalog_entry_at(catalog, i)->declaration;
        if (declaration && fits(declaration, match->type) && !is_candidate(match, declaration) &&
            !vector_push(&match->candidates, declaration))
            return false;
    }
    return true;
}

/* A matching size is not enough, because the right struct may be missing from the DWARF. */
struct evidence {
    const struct c_struct *named;
    bool is_conflicting;
};

static void add_evidence(struct evidence *evidence, const struct c_struct *declaration)
{
    evidence->is_conflicting |= evidence->named && evidence->named != declaration;
    evidence->named = declaration;
}

/* A C function that is given an instance first casts it to its struct, which DWARF records. */
static void check_function(struct python *python, const struct catalog *catalog,
                           const struct struct_match *match, address_t function,
                           struct evidence *evidence)
{
    struct pointees pointees;
    if (target_module_at(python->target, function) != match->module)
        return;
    target_function_pointees(python->target, function, &pointees);
    for (size_t i = 0; i < pointees.count; i++) {
        const struct c_struct *declaration = catalog_find(catalog, pointees.names[i]);
        if (is_candidate(match, declaration)) {
            add_evidence(evidence, declaration);
            return;
        }
    }
}

static bool check_functions(struct python *python, const struct catalog *catalog,
                            const struct struct_match *match, struct evidence *evidence)
{
    const struct layout *layout = python->layout;
    const struct type *type = match->type;
    struct field slots[] = {layout->type.dealloc,     layout->type_tables.traverse,
                            layout->type_tables.init, layout->type_tables.new,
                            layout->type.repr,        layout->type_tables.next};
    for (size_t i = 0; i < COUNT_OF(slots); i++) {
        address_t function = view_get(type->view, slots[i]);
        if (!type->base || function != view_get(type->base->view, slots[i]))
            check_function(python, catalog, match, function, evidence);
    }

    CLEANUP(vector_free) definition_list list = {0};
    if (evidence->named)
        return true;
    if (!definitions_of_getsets(python, type, &list) && !error_is_damage())
        return false;
    list.count = min_u64(list.count, MAX_CHECKED_DEFINITIONS);
    size_t most = list.count + MAX_CHECKED_DEFINITIONS;
    if (!definitions_of_methods(python, type, &list) && !error_is_damage())
        return false;
    for (size_t i = 0; i < min_u64(list.count, most); i++)
        check_function(python, catalog, match, list.items[i].function, evidence);
    return true;
}

static bool names_every_member(const struct c_struct *declaration, const struct type *type)
{
    for (size_t i = 0; i < type->member_count; i++) {
        const struct member *member = &type->members[i];
        struct c_member field;
        if (struct_follow(declaration, member->name, strlen(member->name), &field) != PATH_FOUND ||
            field.offset != member->offset)
            return false;
    }
    return type->member_count > 0;
}

/* Cython calls the struct of module.Class __pyx_obj_6module_Class. */
static const char cython_prefix[] = "__pyx_obj_";

bool struct_is_of_cython(const struct c_struct *declaration)
{
    return strncmp(declaration->name, cython_prefix, strlen(cython_prefix)) == 0;
}

static bool has_cython_name(const struct c_struct *declaration, const struct type *type)
{
    const char *part = type->c_name;
    if (!struct_is_of_cython(declaration))
        return false;
    const char *rest = declaration->name + strlen(cython_prefix);
    for (const char *dot; (dot = strchr(part, '.')); part = dot + 1) {
        char *after = NULL;
        size_t length = strtoul(rest, &after, 10);
        if (length != (size_t)(dot - part) || strncmp(after, part, length) != 0 ||
            after[length] != '_')
            return false;
        rest = after + length + 1;
    }
    return strcmp(rest, part) == 0;
}

static void check_names(const struct struct_match *match,
                        bool (*is_named)(const struct c_struct *, const struct type *),
                        struct evidence *evidence)
{
    vector_for_each (candidate, &match->candidates) {
        if (is_named(*candidate, match->type))
            add_evidence(evidence, *candidate);
    }
}

const struct type *struct_match_type(struct python *python, const struct type *type)
{
    const struct type *described = !type || type->kind_id == KIND_PLAIN ? NULL : type->kind_type;
    for (; type && type != described && !type->kind->form; type = type->base) {
        /* Python 2 uses some of its types without making them ready, and those have no base. */
        uint64_t inherited = type->base ? type->base->basicsize : python->layout->object.shape.size;
        if (type->basicsize > inherited && type_is_from_c(python, type))
            return type;
    }
    return NULL;
}

bool struct_match_find(struct python *python, const struct type *type, struct struct_match *match)
{
    match->type = struct_match_type(python, type);
    match->module = match->type ? struct_match_module(python, match->type) : NULL;
    if (!match->module)
        return true;
    layout_lock();
    const struct catalog *catalog = layout_object_structs(python->layout, match->module);
    layout_unlock();
    if (!catalog)
        return error_last()->code != ERROR_NO_MEMORY && error_last()->code != ERROR_CANCELLED;
    match->has_debug_info = true;

    struct evidence evidence = {0};
    if (!list_candidates(catalog, match))
        return false;
    check_names(match, has_cython_name, &evidence);
    if (!evidence.named && match->candidates.count &&
        !check_functions(python, catalog, match, &evidence))
        return false;
    if (!evidence.named)
        check_names(match, names_every_member, &evidence);
    match->certain = evidence.is_conflicting ? NULL : evidence.named;
    return true;
}

const struct c_struct *struct_match_named(struct python *python, const struct type *type,
                                          const char *name)
{
    struct layout *layout = python->layout;
    struct error first = {0};
    for (; type; type = type->base) {
        struct module *module =
            type_is_from_c(python, type) ? struct_match_module(python, type) : NULL;
        if (!module || module == layout->interpreter)
            continue;
        const struct c_struct *declaration = layout_find_struct(layout, module, name);
        if (declaration)
            return declaration;
        if (!first.code)
            first = *error_last();
    }
    const struct c_struct *declaration = layout_find_struct(layout, layout->interpreter, name);
    if (!declaration && first.code)
        error_restore(&first);
    return declaration;
}
