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

struct reading {
    struct struct_reader reader;
    const struct selection *selection;
    VECTOR(struct wish) wishes;
    VECTOR(struct wish *) open;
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

static enum step take_any(void *context, size_t position, const struct entry *entry)
{
    (void)position;
    struct reading *reading = context;
    struct catalog *catalog = reading->reader.catalog;
    struct entry definition;
    bool is_wanted = reading->selection->kind == SELECT_ALL;
    if (catalog_find(catalog, entry->name))
        return STEP_ON;
    if (!c_type_strip(entry->die, &definition))
        return STEP_FAILED;
    if (!tag_is_struct(definition.tag) || definition.is_declaration)
        return STEP_ON;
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
    struct search everything = {.visit = take_any, .context = &reading};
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
    return reader->catalog;
}
