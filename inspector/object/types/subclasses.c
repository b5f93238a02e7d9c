#include "object/types/subclasses.h"

#include "base/nearest.h"
#include "object/chain.h"
#include "object/children.h"
#include "object/interpreters.h"

void type_list_free(struct type_list *list)
{
    vector_free(&list->types);
}

struct listing {
    struct python *python;
    struct type_list *list;
    struct address_map *seen; /* static types are in the registries of all interpreters */
};

static bool add_referent(struct child_visitor *visitor, const struct child *child)
{
    struct listing *listing = visitor->context;
    struct python *python = listing->python;
    address_t referent = 0;
    if (!read_field(python, child->object, python->layout->weak_reference.referent, &referent))
        return survive_damage(python, &listing->list->damage);
    if (referent == python->none)
        return true;
    const struct type *type = type_at(python, referent);
    if (!type)
        return survive_damage(python, &listing->list->damage);
    return address_map_get(listing->seen, referent) ||
           (address_map_put(listing->seen, referent, listing->list) &&
            vector_push(&listing->list->types, type));
}

/* Objects/typeobject.c: the subclasses are weak references in a dict, or in Python 2 in a list. */
static bool visit_registry(struct listing *listing, address_t address)
{
    struct python *python = listing->python;
    enum kind_id kind = python->features.python2 ? KIND_LIST : KIND_DICT;
    struct child_visitor visitor = {.visit = add_referent, .context = listing};
    struct object registry;
    return !address || (object_open_as(python, address, kind, &registry) &&
                        registry.type->kind->items(python, registry, &visitor));
}

static bool visit_registry_in(struct listing *listing, const struct type *type,
                              address_t interpreter)
{
    struct python *python = listing->python;
    address_t state = 0;
    address_t address = 0;
    return type_state_in(python, type, interpreter, &state) &&
           (!state ||
            read_field(python, state, python->layout->static_type_state.subclasses, &address)) &&
           visit_registry(listing, address);
}

/* From 3.12 a static builtin type has a registry in each interpreter. */
static bool visit_registries(struct listing *listing, const struct type *type)
{
    struct python *python = listing->python;
    const struct layout *layout = python->layout;
    address_t state = 0;
    address_t next = 0;
    if (!type_state_in(python, type, python->interpreter, &state))
        return false;
    if (!state)
        return visit_registry(listing, view_get(type->view, layout->type.subclasses));
    if (!visit_registry_in(listing, type, python->interpreter) ||
        !python_first_interpreter(python, &next))
        return false;
    for (struct chain chain = {0}; next && next != python->interpreter;) {
        if (!chain_step(&chain, next, "interpreters") || !visit_registry_in(listing, type, next) ||
            !read_field(python, next, layout->interpreter_state.next, &next))
            return false;
    }
    return true;
}

static bool append_unseen(struct python *python, const struct type *type, struct type_list *list,
                          struct address_map *seen)
{
    return visit_registries(&(struct listing){python, list, seen}, type) ||
           survive_damage(python, &list->damage);
}

bool subclasses_direct(struct python *python, const struct type *type, struct type_list *list)
{
    CLEANUP(address_map_free) struct address_map seen = {0};
    return append_unseen(python, type, list, &seen);
}

bool subclasses_all(struct python *python, const struct type *type, struct type_list *list)
{
    CLEANUP(address_map_free) struct address_map seen = {0};
    if (!vector_push(&list->types, type) || !address_map_put(&seen, type->address, list))
        return false;
    for (size_t next = 0; next < list->types.count; next++) {
        if (!append_unseen(python, list->types.items[next], list, &seen))
            return false;
    }
    return true;
}

enum match {
    MATCH_NONE,
    MATCH_END,
    MATCH_WHOLE,
};

static const char *without_builtins(const struct python *python, const char *name)
{
    const char *module = python->features.python2 ? "__builtin__." : "builtins.";
    return strncmp(name, module, strlen(module)) == 0 ? name + strlen(module) : name;
}

static enum match match_name(struct python *python, const struct type *type, const char *wanted)
{
    const char *name = type_name(python, type);
    if (strcmp(name, without_builtins(python, wanted)) == 0)
        return MATCH_WHOLE;
    size_t length = strlen(name);
    size_t end = strlen(wanted);
    bool is_end =
        length > end && name[length - end - 1] == '.' && strcmp(name + length - end, wanted) == 0;
    return is_end || strcmp(type->c_name, wanted) == 0 ? MATCH_END : MATCH_NONE;
}

static bool fail_no_name(struct python *python, const char *name, const struct type_list *all)
{
    if (all->damage)
        return fail(ERROR_NOT_FOUND,
                    "no type that can be read is named %s (%s); give the type's address", name,
                    all->damage);
    struct nearest nearest = {.wanted = name};
    vector_for_each (type, &all->types)
        nearest_offer(&nearest,
                      strchr(name, '.') ? type_name(python, *type) : type_short_name(*type));
    if (*nearest.name)
        return fail(ERROR_NOT_FOUND, "no type is named %s; did you mean %s?", name, nearest.name);
    return fail(
        ERROR_NOT_FOUND,
        "no type is named %s; `obhead type` on object with --subclasses --limit 0 lists them all",
        name);
}

bool subclasses_named(struct python *python, const char *name, struct type_list *list)
{
    CLEANUP(type_list_free) struct type_list all = {0};
    address_t address = 0;
    const struct type *root =
        python_export(python, "PyBaseObject_Type", &address) ? type_at(python, address) : NULL;
    if (!root || !subclasses_all(python, root, &all))
        return false;

    enum match best = MATCH_END;
    vector_for_each (type, &all.types) {
        enum match match = match_name(python, *type, name);
        if (match > best) {
            best = match;
            list->types.count = 0;
        }
        if (match == best && !vector_push(&list->types, *type))
            return false;
    }
    list->damage = all.damage;
    return list->types.count || fail_no_name(python, name, &all);
}
