/* Looks up each struct and field of fields.def in a catalog, and fills in struct layout. */
#include "layout/table.h"

#include "base/text.h"
#include "base/vector.h"

#include <string.h>

#define FIELD_COUNT(name) \
    ((sizeof((struct layout *)NULL)->name - sizeof(struct shape)) / sizeof(struct field))

static const struct table_row rows[] = {
#define STRUCT(name, spellings, fields) \
    {spellings, #name, false, FIELD_COUNT(name), offsetof(struct layout, name)}, fields
#define NEED(name, spellings) {spellings, #name, .is_optional = false},
#define MAYBE(name, spellings) {spellings, #name, .is_optional = true},
#include "layout/fields.def"
};

static const char paths[] =
#define STRUCT(name, spellings, fields) fields
#define NEED(name, spellings) spellings " "
#define MAYBE(name, spellings) spellings " "
#include "layout/fields.def"
    ;

static const struct table_row *next_struct_row(const struct table_row *row)
{
    row = row ? row + 1 + row->field_count : rows;
    return row < rows + COUNT_OF(rows) ? row : NULL;
}

bool table_next_struct(const struct layout *layout, struct table_struct *each)
{
    const struct table_row *row = next_struct_row(each->row);
    if (!row)
        return false;
    struct shape *shape = (struct shape *)((char *)layout + row->place);
    *each = (struct table_struct){row, shape, (struct field *)(shape + 1), row->field_count};
    return true;
}

/* One alternative in a list such as "a|b|c". */
struct spelling {
    const char *start;
    size_t length;
};

/* Advances to the next alternative, starting from a zeroed struct. False after the last. */
static bool next_spelling(const struct table_row *row, struct spelling *each)
{
    const char *start = each->start ? each->start + each->length : row->spellings;
    start += *start == '|';
    *each = (struct spelling){start, strcspn(start, "|")};
    return each->length;
}

bool table_selection(struct arena *arena, struct selection *selection)
{
    CLEANUP(vector_free) VECTOR(const char *) names = {0};
    for (const struct table_row *row = NULL; (row = next_struct_row(row));) {
        for (struct spelling each = {0}; next_spelling(row, &each);) {
            const char *name = arena_copy(arena, each.start, each.length);
            if (!name || !vector_push(&names, name))
                return false;
        }
    }
    const char **spellings = arena_copy(arena, names.items, names.count * sizeof *spellings);
    *selection = (struct selection){SELECT_NAMED, spellings, names.count, paths};
    return spellings != NULL;
}

struct source {
    const struct catalog *catalog;
    const char *origin;
    bool may_lack; /* a struct or field that it does not record is not an error */
};

static bool check_unrecorded(const struct source *source, const char *what)
{
    return source->may_lack ||
           fail(ERROR_UNSUPPORTED,
                "%s does not record %s; save the layout again with this obhead, naming no struct: "
                "obhead layout PYTHON --save FILE",
                source->origin, what);
}

/* The shape is unproved if the build may have the struct under a name that is not recorded. */
static bool find_shape(const struct source *source, const struct table_row *row,
                       struct shape *shape)
{
    SCOPED_TEXT(name);
    for (struct spelling each = {0}; next_spelling(row, &each);) {
        text_truncate(&name, 0);
        text_append_bytes(&name, each.start, each.length);
        const struct catalog_entry *entry =
            catalog_entry_named(source->catalog, text_string(&name));
        if (!entry && !(text_check(&name) && check_unrecorded(source, text_string(&name))))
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
                          const struct table_row *row, struct field *field)
{
    for (struct spelling each = {0}; next_spelling(row, &each);) {
        struct c_member member = {0};
        enum path_outcome outcome = struct_follow(declaration, each.start, each.length, &member);
        if (outcome == PATH_LEFT_OUT) {
            field->is_unproved = true;
            return check_unrecorded(source, row->spellings);
        }
        if (outcome == PATH_FOUND) {
            *field = field_of(&member);
            return true;
        }
    }
    return row->is_optional ||
           fail(ERROR_UNSUPPORTED,
                "%s in %s has no field %s, so this is a Python that obhead %s does not know; "
                "try a later obhead",
                declaration->name, source->origin, row->spellings, OBHEAD_VERSION);
}

static bool resolve_struct(const struct source *source, struct table_struct listed)
{
    struct shape found = {0};
    if (!find_shape(source, listed.row, &found))
        return false;
    if (!found.declaration && !found.is_unproved)
        return true;

    for (size_t index = 0; index < listed.count; index++) {
        const struct table_row *row = &listed.row[1 + index];
        struct field *field = &listed.fields[index];
        *field = (struct field){.is_unproved = !found.declaration};
        if (found.declaration && !resolve_field(source, found.declaration, row, field)) {
            memset(listed.fields, 0, listed.count * sizeof *field);
            return false;
        }
        found.is_unproved |= !row->is_optional && field->is_unproved;
    }
    *listed.shape = found;
    return true;
}

static bool resolve(struct layout *layout, struct source source)
{
    for (struct table_struct each = {0}; table_next_struct(layout, &each);)
        if (!each.shape->declaration && !resolve_struct(&source, each))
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
