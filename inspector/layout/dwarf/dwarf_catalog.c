/* Finds the selected structs in DWARF, following name{member} and name->path lookups. */
#include "layout/dwarf/dwarf_catalog.h"

#include "layout/dwarf/c_type.h"
#include "layout/dwarf/search.h"
#include "layout/dwarf/struct_reader.h"

#include <string.h>

/* The state of the search for one requested name. */
struct lookup {
    const char *spelling;
    const char *name;     /* what is looked for now */
    const char *shown;    /* the name that the struct will have, once it is known */
    const char *required; /* the member in "name{member}", or NULL */
    const char *path;     /* what is left to follow of "name->a.b", or NULL */
    bool wants_tag;       /* `name` is that of a struct that a unit only declared */
    bool is_open;
    const struct c_struct *found;
};

struct variant {
    const struct c_struct *first; /* the struct that has the plain name */
    const struct c_struct *declaration;
};

struct catalog_reader {
    struct struct_reader reader;
    const struct selection *selection;
    VECTOR(struct lookup) lookups;
    VECTOR(struct lookup *) open;
    VECTOR(struct variant) variants;
};

struct member_query {
    const char *name;
    size_t length;
    struct entry found;
    unsigned depth;
};

static enum step match_member(void *context, const struct entry *member)
{
    struct member_query *query = context;
    if (member->name[0]) {
        if (strlen(member->name) == query->length &&
            memcmp(member->name, query->name, query->length) == 0)
            query->found = *member;
    } else if (query->depth++ < CATALOG_MAX_NESTING) {
        struct entry inner;
        if (!c_type_strip(member->type, &inner) ||
            (tag_is_struct(inner.tag) &&
             !die_visit_children(inner.die, tag_is_member, match_member, query)))
            return STEP_FAILED;
    }
    return query->found.tag ? STEP_DONE : STEP_ON;
}

/* The member's tag is 0 if there is none. */
static bool find_member(const struct entry *outer, const char *name, size_t length,
                        struct entry *member)
{
    struct member_query query = {.name = name, .length = length};
    bool is_read = die_visit_children(outer->die, tag_is_member, match_member, &query);
    *member = query.found;
    return is_read;
}

/* Advances to the type that the next member on the path has, contains or points to. */
static bool follow_member(struct lookup *lookup, struct entry *at)
{
    size_t length = strcspn(lookup->path, ".");
    struct entry member;
    if (!find_member(at, lookup->path, length, &member))
        return false;
    lookup->path = lookup->path[length] ? lookup->path + length + 1 : NULL;

    struct c_type type = {.inner = member};
    for (unsigned depth = 0; depth == 0 || type.inner.tag == DW_TAG_pointer_type; depth++)
        if (depth > CATALOG_MAX_NESTING || !c_type_describe(type.inner.type, &type))
            return depth > CATALOG_MAX_NESTING;
    lookup->shown = type.name;
    *at = type.inner;
    return true;
}

static enum step try_definition(void *context, size_t position, const struct entry *entry)
{
    struct catalog_reader *state = context;
    struct lookup lookup = *state->open.items[position];
    struct entry at;
    if (lookup.wants_tag && !tag_is_struct(entry->tag))
        return STEP_ON;
    if (!c_type_strip(entry->die, &at))
        return STEP_FAILED;

    while (tag_is_struct(at.tag) && !at.is_declaration && (lookup.required || lookup.path)) {
        if (lookup.required) {
            struct entry member;
            if (!find_member(&at, lookup.required, strcspn(lookup.required, "}"), &member))
                return STEP_FAILED;
            if (!member.tag)
                return STEP_ON;
            lookup.required = NULL;
        } else if (!follow_member(&lookup, &at)) {
            return STEP_FAILED;
        }
    }
    if (!tag_is_struct(at.tag))
        return STEP_ON;

    lookup.name = at.name;
    lookup.wants_tag = lookup.is_open = at.is_declaration;
    if (!at.is_declaration &&
        !(lookup.found = struct_reader_read(&state->reader, &at, lookup.shown)))
        return STEP_FAILED;
    *state->open.items[position] = lookup;
    return STEP_DONE;
}

static bool add_lookup(struct catalog_reader *state, const char *spelling)
{
    struct arena *arena = catalog_arena(state->reader.catalog);
    const char *brace = strchr(spelling, '{');
    const char *arrow = strstr(spelling, "->");
    const char *name = arena_copy(arena, spelling, strcspn(spelling, "{-"));
    struct lookup lookup = {
        .spelling = arena_copy(arena, spelling, strlen(spelling)),
        .name = name,
        .shown = name,
        .required = brace ? brace + 1 : NULL,
        .path = arrow ? arrow + 2 : NULL,
        .is_open = true,
    };
    return name && lookup.spelling && vector_push(&state->lookups, lookup);
}

/* A name that leads to a mere declaration stays open, under that tag, for another pass. */
static enum step search_open_lookups(struct catalog_reader *state)
{
    CLEANUP(vector_free) VECTOR(const char *) names = {0};
    state->open.count = 0;
    vector_for_each (lookup, &state->lookups) {
        if (lookup->is_open &&
            (!vector_push(&names, lookup->name) || !vector_push(&state->open, lookup)))
            return STEP_FAILED;
        lookup->is_open = false;
    }
    if (!names.count)
        return STEP_DONE;
    struct type_search search = {names.items, names.count, try_definition, state};
    return search_run(state->reader.units, &search) ? STEP_ON : STEP_FAILED;
}

static bool read_named(struct catalog_reader *state)
{
    for (size_t index = 0; index < state->selection->count; index++)
        if (!add_lookup(state, state->selection->spellings[index]))
            return false;
    enum step step = STEP_ON;
    for (unsigned pass = 0; step == STEP_ON && pass < CATALOG_MAX_NESTING; pass++)
        step = search_open_lookups(state);
    if (step == STEP_FAILED)
        return false;
    vector_for_each (lookup, &state->lookups)
        if (!catalog_add_entry(state->reader.catalog, lookup->spelling, lookup->found))
            return false;
    return true;
}

/* A search for a member that no struct read under the same name has. */
struct variant_query {
    const struct catalog_reader *state;
    const struct c_struct *first;
    const char *new_member;
};

static bool has_member(const struct c_struct *declaration, const char *name)
{
    struct c_member member;
    return struct_follow(declaration, name, strlen(name), &member) == PATH_FOUND;
}

static enum step find_new_member(void *context, const struct entry *member)
{
    struct variant_query *query = context;
    /* C++ adds members such as _vptr.Shape, which no path can name. */
    if (!member->name[0] || member->is_declaration || strpbrk(member->name, ".$") ||
        has_member(query->first, member->name))
        return STEP_ON;
    vector_for_each (later, &query->state->variants)
        if (later->first == query->first && has_member(later->declaration, member->name))
            return STEP_ON;
    query->new_member = member->name;
    return STEP_DONE;
}

/* Adds the definition if it has a new member. Most only repeat a struct from another unit. */
static bool add_variant(struct catalog_reader *state, const char *name,
                        const struct entry *definition)
{
    struct catalog *catalog = state->reader.catalog;
    struct variant_query query = {state, catalog_find(catalog, name), NULL};
    if (!die_visit_children(definition->die, tag_is_member, find_new_member, &query))
        return false;
    if (!query.new_member)
        return true;
    const char *spelling = arena_printf(catalog_arena(catalog), "%s{%s}", name, query.new_member);
    struct variant later = {query.first, struct_reader_read(&state->reader, definition, name)};
    return spelling && later.declaration && vector_push(&state->variants, later) &&
           catalog_add_entry(catalog, spelling, later.declaration);
}

static enum step add_any_struct(void *context, size_t position, const struct entry *entry)
{
    (void)position;
    struct catalog_reader *state = context;
    struct catalog *catalog = state->reader.catalog;
    struct entry definition;
    bool is_wanted = state->selection->kind == SELECT_ALL;
    bool is_known = catalog_find(catalog, entry->name) != NULL;
    if (is_known && !is_wanted)
        return STEP_ON;
    if (!c_type_strip(entry->die, &definition))
        return STEP_FAILED;
    if (!tag_is_struct(definition.tag) || definition.is_declaration)
        return STEP_ON;
    if (is_known)
        return add_variant(state, entry->name, &definition) ? STEP_ON : STEP_FAILED;
    if (!is_wanted && !c_type_is_object(&definition, &is_wanted))
        return STEP_FAILED;
    if (!is_wanted)
        return STEP_ON;
    const struct c_struct *read = struct_reader_read(&state->reader, &definition, entry->name);
    return read && catalog_add_entry(catalog, read->name, read) ? STEP_ON : STEP_FAILED;
}

struct catalog *dwarf_catalog_read(struct binary *debug_file, const struct selection *selection)
{
    struct catalog_reader state = {.reader.paths = selection->paths, .selection = selection};
    struct struct_reader *reader = &state.reader;
    struct type_search everything = {selection->spellings, selection->count, add_any_struct,
                                     &state};
    if (!(reader->catalog = catalog_create()) || !(reader->units = units_open(debug_file)) ||
        !(selection->kind == SELECT_NAMED ? read_named(&state)
                                          : search_run(reader->units, &everything)) ||
        !struct_reader_finish(reader)) {
        catalog_destroy(reader->catalog);
        reader->catalog = NULL;
    }
    units_close(reader->units);
    struct_reader_free(reader);
    vector_free(&state.lookups);
    vector_free(&state.open);
    vector_free(&state.variants);
    return reader->catalog;
}
