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

struct source {
    const struct catalog *catalog;
    const char *origin;
    bool may_lack; /* what it does not record is no failure */
};

static bool excuse_unrecorded(const struct source *source, const char *what)
{
    return source->may_lack ||
           fail(ERROR_UNSUPPORTED,
                "%s does not record %s; save the layout again with this obhead, naming no struct: "
                "obhead layout PYTHON --save FILE",
                source->origin, what);
}

/* The shape is unproved if the build may have the struct under a name that is not recorded. */
static bool find_shape(const struct source *source, const struct row *row, struct shape *shape)
{
    SCOPED_TEXT(name);
    size_t length = 0;
    for_each_spelling(spelling, length, row)
    {
        text_truncate(&name, 0);
        text_append_bytes(&name, spelling, length);
        const struct catalog_entry *entry =
            catalog_entry_named(source->catalog, text_string(&name));
        if (!entry && !(text_check(&name) && excuse_unrecorded(source, text_string(&name))))
            return false;
        shape->is_unproved |= !entry;
        if (entry && entry->declaration) {
            *shape = (struct shape){entry->declaration->size, false, entry->declaration};
            break;
        }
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

static bool resolve_field(const struct source *source, const struct c_struct *declaration,
                          const struct row *row, struct field *field)
{
    size_t length = 0;
    for_each_spelling(spelling, length, row)
    {
        struct c_member member = {0};
        enum path_outcome outcome = struct_follow(declaration, spelling, length, &member);
        if (outcome == PATH_LEFT_OUT) {
            field->is_unproved = true;
            return excuse_unrecorded(source, row->spellings);
        }
        if (outcome == PATH_FOUND) {
            *field = field_of(&member);
            return true;
        }
    }
    return row->kind == ROW_OPTIONAL ||
           fail(ERROR_UNSUPPORTED,
                "%s in %s has no field %s, so this is a Python that obhead %s does not know; "
                "try a later obhead",
                declaration->name, source->origin, row->spellings, OBHEAD_VERSION);
}

static bool resolve_struct(struct layout *layout, const struct row *row,
                           const struct source *source)
{
    struct shape *shape = (struct shape *)((char *)layout + row->place);
    struct shape found = {0};
    if (shape->declaration)
        return true;
    if (!find_shape(source, row, &found))
        return false;
    if (!found.declaration && !found.is_unproved)
        return true;

    struct field *fields = (struct field *)(shape + 1);
    for (size_t count = 0; ++row < rows + COUNT_OF(rows) && row->kind != ROW_STRUCT; count++) {
        fields[count] = (struct field){.is_unproved = !found.declaration};
        if (found.declaration && !resolve_field(source, found.declaration, row, &fields[count])) {
            memset(fields, 0, (count + 1) * sizeof *fields);
            return false;
        }
        found.is_unproved |= row->kind == ROW_NEEDED && fields[count].is_unproved;
    }
    *shape = found;
    return true;
}

static bool resolve(struct layout *layout, struct source source)
{
    for (const struct row *row = rows; row < rows + COUNT_OF(rows); row++)
        if (row->kind == ROW_STRUCT && !resolve_struct(layout, row, &source))
            return false;
    return true;
}

bool table_resolve(struct layout *layout, const struct catalog *catalog, const char *origin)
{
    return resolve(layout, (struct source){catalog, origin, .may_lack = false});
}

bool table_is_recorded(const struct catalog *catalog)
{
    return table_resolve(&(struct layout){0}, catalog, "");
}

bool table_resolve_recorded(struct layout *layout, const struct catalog *catalog,
                            const char *origin)
{
    return resolve(layout, (struct source){catalog, origin, .may_lack = true});
}
