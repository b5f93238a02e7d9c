#include "object/types/subclasses.h"

#include "base/nearest.h"
#include "object/kind.h"

void type_list_free(struct type_list *list)
{
    vector_free(&list->types);
}

struct listing {
    struct python *python;
    struct type_list *list;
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
    return type ? vector_push(&listing->list->types, type)
                : survive_damage(python, &listing->list->damage);
}

/* Objects/typeobject.c: weak references, as a dict's values; in Python 2, in a list. */
static bool visit_registry(struct listing *listing, const struct type *type)
{
    struct python *python = listing->python;
    const struct layout *layout = python->layout;
    address_t address = view_get(type->view, layout->type.subclasses);
    address_t state = 0;
    if (!type_interpreter_state(python, type, &state) ||
        (state && !read_field(python, state, layout->static_type_state.subclasses, &address)))
        return false;

    const struct kind *kind = python->features.python2 ? &list_kind : &dict_kind;
    struct child_visitor visitor = {.visit = add_referent, .context = listing};
    struct object registry;
    return !address || (object_open_as(python, address, kind, &registry) &&
                        kind->items(python, registry, &visitor));
}

bool subclasses_direct(struct python *python, const struct type *type, struct type_list *list)
{
    return visit_registry(&(struct listing){python, list}, type) ||
           survive_damage(python, &list->damage);
}

bool subclasses_all(struct python *python, const struct type *type, struct type_list *list)
{
    CLEANUP(address_map_free) struct address_map seen = {0};
    if (!vector_push(&list->types, type) || !address_map_put(&seen, type->address, list))
        return false;
    for (size_t next = 0; next < list->types.count; next++) {
        size_t kept = list->types.count;
        if (!subclasses_direct(python, list->types.items[next], list))
            return false;
        for (size_t i = kept; i < list->types.count; i++) {
            const struct type *found = list->types.items[i];
            if (address_map_get(&seen, found->address))
                continue;
            list->types.items[kept++] = found;
            if (!address_map_put(&seen, found->address, list))
                return false;
        }
        list->types.count = kept;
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
    return fail(ERROR_NOT_FOUND,
                "no type is named %s; `obhead type` on object with --subclasses lists them all",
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
