#include "layout/dwarf/dwarf_catalog.h"

#include "layout/dwarf/c_type.h"
#include "layout/dwarf/search.h"
#include "layout/dwarf/struct_reader.h"

#include <string.h>

/* One spelling, and how far the search for it has come. */
struct wish {
    const char *spelling;
    const char *name;     /* what is looked for now */
    const char *shown;    /* the name that the struct will have, once it is known */
    const char *required; /* the member in "name{member}", or NULL */
    const char *path;     /* what is left to follow of "name->a.b", or NULL */
    bool wants_tag;       /* `name` is that of a struct that a unit only declared */
    bool is_open;
    const struct c_struct *found;
};

struct namesake {
    const struct c_struct *first; /* the struct that has the plain name */
    const struct c_struct *declaration;
};

struct reading {
    struct struct_reader reader;
    const struct selection *selection;
    VECTOR(struct wish) wishes;
    VECTOR(struct wish *) open;
    VECTOR(struct namesake) namesakes;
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

/* Moves to what the next member on the path is, holds or points to. */
static bool follow_member(struct wish *wish, struct entry *at)
{
    size_t length = strcspn(wish->path, ".");
    struct entry member;
    if (!find_member(at, wish->path, length, &member))
        return false;
    wish->path = wish->path[length] ? wish->path + length + 1 : NULL;

    struct c_type type = {.inner = member};
    for (unsigned depth = 0; depth == 0 || type.inner.tag == DW_TAG_pointer_type; depth++)
        if (depth > CATALOG_MAX_NESTING || !c_type_describe(type.inner.type, &type))
            return depth > CATALOG_MAX_NESTING;
    wish->shown = type.name;
    *at = type.inner;
    return true;
}

static enum step consider(void *context, size_t position, const struct entry *entry)
{
    struct reading *reading = context;
    struct wish wish = *reading->open.items[position];
    struct entry at;
    if (wish.wants_tag && !tag_is_struct(entry->tag))
        return STEP_ON;
    if (!c_type_strip(entry->die, &at))
        return STEP_FAILED;

    while (tag_is_struct(at.tag) && !at.is_declaration && (wish.required || wish.path)) {
        if (wish.required) {
            struct entry member;
            if (!find_member(&at, wish.required, strcspn(wish.required, "}"), &member))
                return STEP_FAILED;
            if (!member.tag)
                return STEP_ON;
            wish.required = NULL;
        } else if (!follow_member(&wish, &at)) {
            return STEP_FAILED;
        }
    }
    if (!tag_is_struct(at.tag))
        return STEP_ON;

    wish.name = at.name;
    wish.wants_tag = wish.is_open = at.is_declaration;
    if (!at.is_declaration && !(wish.found = struct_reader_read(&reading->reader, &at, wish.shown)))
        return STEP_FAILED;
    *reading->open.items[position] = wish;
    return STEP_DONE;
}

static bool add_wish(struct reading *reading, const char *spelling)
{
    struct arena *arena = catalog_arena(reading->reader.catalog);
    const char *brace = strchr(spelling, '{');
    const char *arrow = strstr(spelling, "->");
    const char *name = arena_copy(arena, spelling, strcspn(spelling, "{-"));
    struct wish wish = {
        .spelling = arena_copy(arena, spelling, strlen(spelling)),
        .name = name,
        .shown = name,
        .required = brace ? brace + 1 : NULL,
        .path = arrow ? arrow + 2 : NULL,
        .is_open = true,
    };
    return name && wish.spelling && vector_push(&reading->wishes, wish);
}

/* A name that leads to a mere declaration stays open, under that tag, for another pass. */
static enum step search_open_wishes(struct reading *reading)
{
    CLEANUP(vector_free) VECTOR(const char *) names = {0};
    reading->open.count = 0;
    vector_for_each (wish, &reading->wishes) {
        if (wish->is_open &&
            (!vector_push(&names, wish->name) || !vector_push(&reading->open, wish)))
            return STEP_FAILED;
        wish->is_open = false;
    }
    if (!names.count)
        return STEP_DONE;
    struct search search = {names.items, names.count, consider, reading};
    return search_run(reading->reader.units, &search) ? STEP_ON : STEP_FAILED;
}

static bool read_named(struct reading *reading)
{
    for (size_t index = 0; index < reading->selection->count; index++)
        if (!add_wish(reading, reading->selection->spellings[index]))
            return false;
    enum step step = STEP_ON;
    for (unsigned pass = 0; step == STEP_ON && pass < CATALOG_MAX_NESTING; pass++)
        step = search_open_wishes(reading);
    if (step == STEP_FAILED)
        return false;
    vector_for_each (wish, &reading->wishes)
        if (!catalog_add_entry(reading->reader.catalog, wish->spelling, wish->found))
            return false;
    return true;
}

/* The structs that have been read under one name, and a member that none of them has. */
struct namesakes {
    const struct reading *reading;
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
    struct namesakes *namesakes = context;
    /* C++ adds members such as _vptr.Shape, which no path can name. */
    if (!member->name[0] || member->is_declaration || strpbrk(member->name, ".$") ||
        has_member(namesakes->first, member->name))
        return STEP_ON;
    vector_for_each (later, &namesakes->reading->namesakes)
        if (later->first == namesakes->first && has_member(later->declaration, member->name))
            return STEP_ON;
    namesakes->new_member = member->name;
    return STEP_DONE;
}

/* Most definitions of a name that has a struct only repeat it, in another unit. */
static bool take_namesake(struct reading *reading, const char *name, const struct entry *definition)
{
    struct catalog *catalog = reading->reader.catalog;
    struct namesakes namesakes = {reading, catalog_find(catalog, name), NULL};
    if (!die_visit_children(definition->die, tag_is_member, find_new_member, &namesakes))
        return false;
    if (!namesakes.new_member)
        return true;
    const char *spelling =
        arena_printf(catalog_arena(catalog), "%s{%s}", name, namesakes.new_member);
    struct namesake later = {namesakes.first,
                             struct_reader_read(&reading->reader, definition, name)};
    return spelling && later.declaration && vector_push(&reading->namesakes, later) &&
           catalog_add_entry(catalog, spelling, later.declaration);
}

static enum step take_any(void *context, size_t position, const struct entry *entry)
{
    (void)position;
    struct reading *reading = context;
    struct catalog *catalog = reading->reader.catalog;
    struct entry definition;
    bool is_wanted = reading->selection->kind == SELECT_ALL;
    bool is_known = catalog_find(catalog, entry->name) != NULL;
    if (is_known && !is_wanted)
        return STEP_ON;
    if (!c_type_strip(entry->die, &definition))
        return STEP_FAILED;
    if (!tag_is_struct(definition.tag) || definition.is_declaration)
        return STEP_ON;
    if (is_known)
        return take_namesake(reading, entry->name, &definition) ? STEP_ON : STEP_FAILED;
    if (!is_wanted && !c_type_is_object(&definition, &is_wanted))
        return STEP_FAILED;
    if (!is_wanted)
        return STEP_ON;
    const struct c_struct *read = struct_reader_read(&reading->reader, &definition, entry->name);
    return read && catalog_add_entry(catalog, read->name, read) ? STEP_ON : STEP_FAILED;
}

struct catalog *dwarf_catalog_read(struct binary *debug_file, const struct selection *selection)
{
    struct reading reading = {.reader.paths = selection->paths, .selection = selection};
    struct struct_reader *reader = &reading.reader;
    struct search everything = {selection->spellings, selection->count, take_any, &reading};
    if (!(reader->catalog = catalog_create()) || !(reader->units = units_open(debug_file)) ||
        !(selection->kind == SELECT_NAMED ? read_named(&reading)
                                          : search_run(reader->units, &everything)) ||
        !struct_reader_finish(reader)) {
        catalog_destroy(reader->catalog);
        reader->catalog = NULL;
    }
    units_close(reader->units);
    struct_reader_free(reader);
    vector_free(&reading.wishes);
    vector_free(&reading.open);
    vector_free(&reading.namesakes);
    return reader->catalog;
}
