#include "layout/table.h"

#include "base/text.h"

#include <string.h>

enum row_kind {
    ROW_STRUCT,
    ROW_NEEDED,
    ROW_OPTIONAL,
};

/* The rows of a struct's fields follow its own, as their places in struct layout do. */
struct row {
    enum row_kind kind;
    uint32_t place; /* of a struct's shape within struct layout */
    const char *spellings;
};

static const struct row rows[] = {
#define STRUCT(name, spellings, fields) \
    {ROW_STRUCT, offsetof(struct layout, name), spellings}, fields
#define NEED(name, spellings) {ROW_NEEDED, 0, spellings},
#define MAYBE(name, spellings) {ROW_OPTIONAL, 0, spellings},
#include "layout/fields.def"
};

static const char paths[] =
#define STRUCT(name, spellings, fields) fields
#define NEED(name, spellings) spellings " "
#define MAYBE(name, spellings) spellings " "
#include "layout/fields.def"
    ;

/* `spelling` is each of "a|b|c" in turn, and is not terminated. */
#define for_each_spelling(spelling, length, row)                                       \
    for (const char *spelling = (row)->spellings; ((length) = strcspn(spelling, "|")); \
         spelling += (length) + (spelling[length] == '|'))

bool table_selection(struct arena *arena, struct selection *selection)
{
    size_t count = 0;
    size_t length = 0;
    for (const struct row *row = rows; row < rows + COUNT_OF(rows); row++)
        if (row->kind == ROW_STRUCT)
            for_each_spelling(spelling, length, row) count++;
    const char **spellings = arena_alloc(arena, count, sizeof *spellings);
    if (!spellings)
        return false;
    *selection = (struct selection){SELECT_NAMED, spellings, count, paths};
    for (const struct row *row = rows; row < rows + COUNT_OF(rows); row++)
        if (row->kind == ROW_STRUCT)
            for_each_spelling(
                spelling, length,
                row) if (!(*spellings++ = arena_copy(arena, spelling, length))) return false;
    return true;
}

static bool fail_not_recorded(const char *origin, const char *what)
{
    return fail(ERROR_UNSUPPORTED,
                "%s does not record %s; save the layout again with this obhead, naming no struct: "
                "obhead layout PYTHON --save FILE",
                origin, what);
}

static bool find_declaration(const struct catalog *catalog, const struct row *row,
                             const char *origin, const struct c_struct **declaration)
{
    SCOPED_TEXT(name);
    size_t length = 0;
    for_each_spelling(spelling, length, row)
    {
        text_truncate(&name, 0);
        text_append_bytes(&name, spelling, length);
        const struct catalog_entry *entry = catalog_entry_named(catalog, text_string(&name));
        if (!entry)
            return text_check(&name) && fail_not_recorded(origin, text_string(&name));
        if ((*declaration = entry->declaration))
            break;
    }
    return true;
}

static struct field field_of(const struct c_member *member)
{
    return (struct field){
        .offset = member->offset,
        .size = member->element_size ? member->element_size : member->size,
        .count = member->element_size ? member->size / member->element_size : 0,
        .bit_shift = member->bit_shift,
        .bit_width = member->bit_width,
        .is_signed = member->holds == C_SIGNED,
        .present = true,
    };
}

static bool resolve_field(const struct c_struct *declaration, const struct row *row,
                          const char *origin, struct field *field)
{
    size_t length = 0;
    for_each_spelling(spelling, length, row)
    {
        struct c_member member = {0};
        enum path_outcome outcome = struct_follow(declaration, spelling, length, &member);
        if (outcome == PATH_LEFT_OUT)
            return fail_not_recorded(origin, row->spellings);
        if (outcome == PATH_FOUND) {
            *field = field_of(&member);
            return true;
        }
    }
    return row->kind == ROW_OPTIONAL ||
           fail(ERROR_UNSUPPORTED,
                "%s in %s has no field %s, so this is a Python that obhead %s does not know; "
                "try a later obhead",
                declaration->name, origin, row->spellings, OBHEAD_VERSION);
}

static bool resolve_struct(struct layout *layout, const struct row *row,
                           const struct catalog *catalog, const char *origin)
{
    char *place = (char *)layout + row->place;
    struct shape *shape = (struct shape *)place;
    const struct c_struct *declaration = NULL;
    if (shape->declaration)
        return true;
    if (!find_declaration(catalog, row, origin, &declaration))
        return false;
    if (!declaration)
        return true;

    struct field *fields = (struct field *)(place + sizeof *shape);
    for (size_t count = 0; ++row < rows + COUNT_OF(rows) && row->kind != ROW_STRUCT; count++)
        if (!resolve_field(declaration, row, origin, &fields[count])) {
            memset(fields, 0, count * sizeof *fields);
            return false;
        }
    *shape = (struct shape){.size = declaration->size, .declaration = declaration};
    return true;
}

bool table_resolve(struct layout *layout, const struct catalog *catalog, const char *origin)
{
    for (const struct row *row = rows; row < rows + COUNT_OF(rows); row++)
        if (row->kind == ROW_STRUCT && !resolve_struct(layout, row, catalog, origin))
            return false;
    return true;
}
