#include "object/attributes/path.h"

#include "base/nearest.h"
#include "object/attributes/field_path.h"
#include "object/attributes/frame_path.h"
#include "object/attributes/literal.h"
#include "object/attributes/lookup.h"
#include "object/instance.h"
#include "object/known/known_class.h"
#include "object/libraries/numpy_path.h"

static bool fail_no_attribute(struct path_walk *walk, const char *name)
{
    CLEANUP(attribute_list_free) struct attribute_list list = {0};
    struct nearest nearest = {.wanted = name};
    if (!attribute_list_make(walk->python, walk->object, NULL, &list))
        return false;
    vector_for_each (attribute, &list.attributes) {
        size_t extra = attribute->name_length - strlen(name);
        bool is_mangled = name[0] == '_' && name[1] == '_' && extra < attribute->name_length &&
                          attribute->name[0] == '_' && strcmp(attribute->name + extra, name) == 0;
        if (is_mangled && extra)
            return fail(ERROR_NOT_FOUND, "%.*s has no attribute '%s'; Python stores it as '%s'",
                        walk->done, walk->path, name, attribute->name);
        nearest_offer(&nearest, attribute->name);
    }
    if (*nearest.name)
        return fail(ERROR_NOT_FOUND, "%.*s has no attribute '%s'; did you mean '%s'?", walk->done,
                    walk->path, name, nearest.name);
    return fail(ERROR_NOT_FOUND, "%.*s has no attribute '%s'; `obhead attrs` lists those it has",
                walk->done, walk->path, name);
}

static bool fail_runs_code(struct path_walk *walk, const char *name, const char *reason)
{
    CLEANUP(attribute_list_free) struct attribute_list list = {0};
    if (!attribute_list_make(walk->python, walk->object, NULL, &list))
        return false;
    const char *command = "attrs";
    vector_for_each (attribute, &list.attributes) {
        if (attribute->field && !strcmp(attribute->name, name))
            return fail(ERROR_NOT_FOUND,
                        "%.*s.%s cannot be followed without running code: %s; for the C field of "
                        "that name, write %.*s.<%s>",
                        walk->done, walk->path, name, reason, walk->done, walk->path, name);
        /* A C getter works from C fields, which `attrs` lists only if it has their DWARF. */
        if (attribute->entry.type && attribute->entry.type->kind_id == KIND_GETSET_DESCRIPTOR &&
            !attribute->shadowed && !strcmp(attribute->name, name))
            command = "header";
        address_t stored = attribute_stored(attribute).object;
        if (stored && !attribute->shadowed && !strcmp(attribute->name, name))
            return fail(ERROR_NOT_FOUND,
                        "%.*s.%s cannot be followed without running code: %s; for what is stored "
                        "under that name, go on from " ADDRESS,
                        walk->done, walk->path, name, reason, stored);
    }
    return fail(ERROR_NOT_FOUND,
                "%.*s.%s cannot be followed without running code: %s; `obhead %s` on %.*s "
                "shows what is stored",
                walk->done, walk->path, name, reason, command, walk->done, walk->path);
}

static bool step_to_attribute(struct path_walk *walk, const char *name)
{
    CLEANUP(lookup_free) struct lookup lookup = {0};
    if (!lookup_get(walk->python, walk->object, name, &lookup))
        return false;
    if (lookup.value.object || lookup.value.repr) {
        *walk->end = (struct path_end){lookup.value, lookup.location, walk->object.address};
        walk->is_bound = lookup.is_bound;
        return true;
    }
    const struct c_field *field = NULL;
    if (!field_path_find(walk, name, &field) || field)
        return field && field_path_follow(walk, field);
    if (lookup.outcome == OUTCOME_RUNS_CODE && lookup.location)
        return fail(
            ERROR_NOT_FOUND,
            "%.*s.%s is not stored: its field is NULL, and Python makes a value when asked; "
            "`obhead attrs` on %.*s shows what is stored",
            walk->done, walk->path, name, walk->done, walk->path);
    if (lookup.outcome == OUTCOME_RUNS_CODE)
        return fail_runs_code(walk, name, lookup.reason);
    if (lookup.location)
        return fail(ERROR_NOT_FOUND, "%.*s.%s has no value: %s; `obhead attrs` lists those that do",
                    walk->done, walk->path, name, lookup.reason);
    if (walk->is_bound)
        return fail(ERROR_NOT_FOUND,
                    "%.*s leads to a function that is bound only when Python gets it, and that has "
                    "no attribute '%s'; end the path there",
                    walk->done, walk->path, name);
    return fail_no_attribute(walk, name);
}

struct item_search {
    struct path_walk *walk;
    const struct literal *key; /* NULL in a sequence */
    bool found;
    bool saw_damage;
};

static bool take_if_wanted(struct child_visitor *visitor, const struct child *child)
{
    struct item_search *search = visitor->context;
    if (!search->key)
        search->found = child->via == VIA_INDEX && child->index == visitor->first_index;
    else if (child->via == VIA_KEY &&
             !literal_equals(search->walk->python, search->key, child->key, &search->found))
        search->saw_damage = true;
    if (search->found)
        path_arrive(search->walk, child->object, child->location, search->walk->object.address);
    return !search->found;
}

static bool resolve_index(struct path_walk *walk, const struct literal *key, uint64_t *index)
{
    uint64_t length = 0;
    if (key->kind != LITERAL_INTEGER)
        return fail(ERROR_NOT_FOUND, "%.*s is a sequence; give it an integer index", walk->done,
                    walk->path);
    if (!walk->object.type->kind->length(walk->python, walk->object, &length))
        return false;
    int64_t wanted = strtoll(key->text, NULL, 10); /* an overflow ends up out of range */
    *index = wanted < 0 ? length + (uint64_t)wanted : (uint64_t)wanted;
    return *index < length ||
           fail(ERROR_NOT_FOUND, "%.*s has no item %s; give an index within its length of %" PRIu64,
                walk->done, walk->path, key->text, length);
}

/* `print` shows the items only of the containers and strings that it has a kind for. */
static const char *item_hint(const struct type *type, bool is_built_in)
{
    if (type->kind->length || type->kind_id == KIND_RANGE)
        return "`obhead print --full` shows what it holds";
    return is_built_in ? "`obhead header` shows its C fields"
                       : "`obhead attrs` shows its attributes";
}

/* A __getitem__ written in Python may return something other than what is stored. */
static bool check_item_access(struct path_walk *walk)
{
    struct python *python = walk->python;
    const struct kind *kind = walk->object.type->kind;
    const char *type = type_name(python, walk->object.type);
    struct special getter;
    if (!class_find_special(python, walk->object, "__getitem__", &getter))
        return false;
    bool is_built_in = getter.owner && (getter.method.type->kind_id == KIND_SLOT_WRAPPER ||
                                        getter.method.type->kind_id == KIND_METHOD_DESCRIPTOR);
    if (getter.owner && (!is_built_in || !kind->items || !kind->length))
        return fail(
            ERROR_NOT_FOUND,
            "an item of %.*s cannot be read without running code: %s.__getitem__ would run; "
            "%s",
            walk->done, walk->path, getter.owner, item_hint(walk->object.type, is_built_in));
    return getter.owner ||
           fail(ERROR_NOT_FOUND, "%.*s is a %s, which has no items to index; use `obhead print`",
                walk->done, walk->path, type);
}

static bool step_to_item(struct path_walk *walk, const struct literal *key)
{
    struct python *python = walk->python;
    if (walk->object.type->kind_id == KIND_DICT_PROXY &&
        !object_open_field(python, walk->object.address, python->layout->dict_proxy.mapping,
                           &walk->object))
        return false;
    struct item_search search = {.walk = walk, .key = is_dict(walk->object) ? key : NULL};
    struct child_visitor visitor = {.visit = take_if_wanted, .context = &search};
    if (!check_item_access(walk) ||
        (!search.key && !resolve_index(walk, key, &visitor.first_index)))
        return false;
    if (!walk->object.type->kind->items(python, walk->object, &visitor) || search.saw_damage)
        return search.found;
    return fail(ERROR_NOT_FOUND, "%.*s has no key %.*s; `obhead print --full` shows its keys",
                walk->done, walk->path, (int)(walk->next - walk->path) - walk->done - 2,
                walk->path + walk->done + 1);
}

/* Whether `.__dict__` would make a dict of values that the instance holds without one. */
static bool open_inline_values(struct path_walk *walk, struct dict_cursor *cursor)
{
    CLEANUP(lookup_free) struct lookup lookup = {0};
    struct dict_place place;
    return instance_dict_place(walk->python, walk->object, &place) && place.values && !place.dict &&
           lookup_get(walk->python, walk->object, "__dict__", &lookup) &&
           lookup.outcome == OUTCOME_RUNS_CODE && lookup.location &&
           instance_open_entries(walk->python, walk->object, &place, cursor);
}

/* Takes `['name']` after a `__dict__` that has no object yet, if the instance has the name. */
static bool takes_inline_value(struct path_walk *walk)
{
    CLEANUP(arena_free) struct arena arena = {0};
    struct dict_cursor cursor;
    struct dict_entry entry;
    struct literal key;
    const char *rest = walk->next + 1;
    bool found = false;
    if (*walk->next != '[' || !open_inline_values(walk, &cursor) ||
        !literal_parse_list(&rest, ']', &arena, &key))
        return false;
    while (dict_next(&cursor, &entry)) {
        if (literal_equals(walk->python, &key, entry.key, &found) && found) {
            walk->is_bound = false;
            walk->next = rest;
            return path_arrive(walk, entry.value, entry.location, walk->object.address);
        }
    }
    return false;
}

static bool take_step(struct path_walk *walk)
{
    CLEANUP(arena_free) struct arena arena = {0};
    char opener = *walk->next++;
    size_t length = identifier_length(walk->next);
    if (opener == '.' && length) {
        const char *name = arena_copy(&arena, walk->next, length);
        walk->next += length;
        return name && ((strcmp(name, "__dict__") == 0 && takes_inline_value(walk)) ||
                        step_to_attribute(walk, name));
    }
    const struct c_field *field = NULL;
    if (opener == '.' && (!field_path_take_bracketed(walk, &field) || field))
        return field && field_path_follow(walk, field);
    /* `why` and `retained` write such steps in their paths. */
    if (strchr(".[{", opener) && (*walk->next == '<' || *walk->next == '*'))
        return fail(ERROR_USAGE,
                    "the step at `%.40s` %s; end the path before it, or give the `operand` that "
                    "--json shows with that path",
                    walk->next - 1,
                    *walk->next == '*' ? "matches many items" : "has no Python syntax");
    struct literal key;
    if (opener == '[' && literal_parse_list(&walk->next, ']', &arena, &key))
        return step_to_item(walk, &key);
    if (opener != '[')
        error_set(ERROR_USAGE, 0, "expected `.name` or `[key]` at `%.40s`", walk->next - 1);
    return error_last()->code == ERROR_USAGE &&
           fail(ERROR_USAGE,
                "%s is not a path: %s; write it as Python would, as in app.users['ada'][0]",
                walk->path, error_last()->message);
}

static bool follow_known(struct path_walk *walk, const struct known_class *known)
{
    struct path_walk ahead = *walk;
    if (!known->follow(&ahead))
        return known_class_was_refuted();
    *walk = ahead;
    return true;
}

bool path_take_computed_steps(struct path_walk *walk)
{
    const struct known_class *known = known_class_of(walk->python, walk->object.type);
    if (known && known->follow)
        return follow_known(walk, known);
    return walk->object.type->kind_id == KIND_NDARRAY ? array_path_follow(walk)
                                                      : frame_path_follow(walk);
}

bool path_follow(struct python *python, address_t object, const char *path, size_t start,
                 struct path_end *end)
{
    struct path_walk walk = {.python = python, .path = path, .next = path + start, .end = end};
    *end = (struct path_end){.value.object = object};
    while (*walk.next) {
        walk.done = (int)(walk.next - path);
        if (!end->value.object)
            return fail(ERROR_NOT_FOUND, "%.*s is a C value, not an object; end the path there",
                        walk.done, path);
        if (!object_open(python, end->value.object, &walk.object) ||
            !path_take_computed_steps(&walk) ||
            (walk.next == path + walk.done && !take_step(&walk)))
            return false;
    }
    return true;
}
