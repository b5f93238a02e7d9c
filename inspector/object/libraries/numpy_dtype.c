#include "object/libraries/numpy_dtype.h"

#include "object/dict.h"
#include "object/integer.h"
#include "object/libraries/numpy_facts.h"
#include "object/member.h"
#include "object/text/printer.h"

/* Returns the field of a member, whose size is 0 if the type has no such member. */
static struct field find_member(const struct type *type, const char *name)
{
    const struct member *found = type_find_member(type, name);
    struct c_member member = found ? member_as_c(found) : (struct c_member){0};
    return (struct field){.offset = member.offset, .size = member.size};
}

static bool read_member(struct python *python, struct object dtype, const char *name,
                        uint64_t *value)
{
    struct field field = find_member(dtype.type, name);
    return field.size ? read_field(python, dtype.address, field, value)
                      : fail_at(ERROR_CORRUPT, dtype.address,
                                "the object at " ADDRESS " is not a dtype", dtype.address);
}

bool dtype_open(struct python *python, address_t address, struct dtype *dtype)
{
    if (!object_open(python, address, &dtype->object))
        return false;
    dtype->is_numpy_2 = find_member(dtype->object.type, "itemsize").size == WORD;
    return read_member(python, dtype->object, "itemsize", &dtype->item_size) &&
           read_member(python, dtype->object, "num", &dtype->number) &&
           read_member(python, dtype->object, "kind", &dtype->kind) &&
           read_member(python, dtype->object, "byteorder", &dtype->byte_order) &&
           read_member(python, dtype->object, "flags", &dtype->flags);
}

const struct type *dtype_scalar_type(struct python *python, const struct dtype *dtype)
{
    address_t address = 0;
    return read_member(python, dtype->object, "type", &address) ? type_at(python, address) : NULL;
}

static bool read_pointer(struct python *python, const struct dtype *dtype, uint32_t in_numpy_1,
                         uint32_t in_numpy_2, address_t *pointer)
{
    address_t start = dtype->object.address + python->layout->object.shape.size;
    return read_word(python, start + (dtype->is_numpy_2 ? in_numpy_2 : in_numpy_1), pointer);
}

static bool holds_objects(const struct dtype *dtype)
{
    return dtype->item_size &&
           (dtype->number == DTYPE_OBJECT ||
            (dtype->number == DTYPE_VOID && (dtype->flags & DTYPE_HAS_REFERENCES)));
}

bool dtype_fail_impossible(const struct dtype *dtype)
{
    return fail_at(ERROR_CORRUPT, dtype->object.address,
                   "the dtype at " ADDRESS " has parts that do not fit in its items",
                   dtype->object.address);
}

bool dtype_read_parts(struct python *python, const struct dtype *dtype, address_t *subarray,
                      address_t *fields)
{
    if (!read_pointer(python, dtype, DTYPE_1_SUBARRAY, DTYPE_2_SUBARRAY, subarray) ||
        !read_pointer(python, dtype, DTYPE_1_FIELDS, DTYPE_2_FIELDS, fields))
        return false;
    if (*fields == python->none)
        *fields = 0;
    return true;
}

bool dtype_open_field(struct python *python, const struct dtype *record,
                      const struct dict_entry *entry, struct dtype_field *field)
{
    struct object tuple;
    uint64_t length = 0;
    address_t parts[DTYPE_FIELD_TITLE + 1] = {0};
    if (!object_open_as(python, entry->value, KIND_TUPLE, &tuple) ||
        !tuple.type->kind->length(python, tuple, &length))
        return false;
    for (size_t i = 0; i < min_u64(length, COUNT_OF(parts)); i++) {
        if (!read_word(python, tuple.address + python->layout->tuple.items.offset + i * WORD,
                       &parts[i]))
            return false;
    }
    field->is_title = parts[DTYPE_FIELD_TITLE] == entry->key;
    if (!dtype_open(python, parts[DTYPE_FIELD_TYPE], &field->dtype))
        return false;
    return (integer_read(python, parts[DTYPE_FIELD_OFFSET], (int64_t *)&field->offset) &&
            field->dtype.item_size <= record->item_size &&
            field->offset <= record->item_size - field->dtype.item_size) ||
           dtype_fail_impossible(record);
}

/* A loop over the data: the array's items, or the elements of a subarray in each of them. */
struct loop {
    uint64_t count;
    uint64_t stride;
};

/* Each dtype is read once: an object field is then visited in all items, before the next field. */
struct walk {
    struct python *python;
    struct child_visitor *visitor;
    struct child child;
    struct loop loops[MAX_DTYPE_NESTING + 1];
    size_t loop_count;
    size_t depth;
};

static bool visit_loops(struct walk *walk, size_t level, address_t start)
{
    struct loop loop = walk->loops[level];
    bool is_innermost = level + 1 == walk->loop_count;
    for (uint64_t i = 0; i < loop.count; i++, start += loop.stride) {
        if (is_innermost ? !children_visit_word(walk->python, start, walk->child, walk->visitor)
                         : !visit_loops(walk, level + 1, start))
            return false;
        walk->child.index += is_innermost;
    }
    return true;
}

static bool visit_dtype(struct walk *walk, const struct dtype *dtype, address_t start);

static bool visit_subarray(struct walk *walk, const struct dtype *dtype, address_t subarray,
                           address_t start)
{
    address_t address = 0;
    struct dtype element;
    if (!read_word(walk->python, subarray, &address) ||
        !dtype_open(walk->python, address, &element))
        return false;
    if (!element.item_size || dtype->item_size % element.item_size)
        return dtype_fail_impossible(dtype);
    walk->loops[walk->loop_count++] =
        (struct loop){dtype->item_size / element.item_size, element.item_size};
    bool visited = visit_dtype(walk, &element, start);
    walk->loop_count--;
    return visited;
}

/* Returns an ASCII key's characters in place, so that no memory is taken for each array. */
static const char *field_name(struct python *python, address_t key)
{
    struct object string;
    struct characters characters;
    if (!object_open(python, key, &string) || !string_characters(python, string, &characters) ||
        characters.width != 1 || !characters.length || characters.length > MAX_C_STRING)
        return "data";
    const uint8_t *bytes = read_bytes(python, characters.data, characters.length + 1);
    size_t length = 0;
    while (bytes && length < characters.length && bytes[length] && bytes[length] < 0x80)
        length++;
    return length == characters.length && !bytes[length] ? (const char *)bytes : "data";
}

/* `*room` counts down the bytes of the record, because a field with objects overlaps no other. */
static bool visit_field(struct walk *walk, const struct dtype *record,
                        const struct dict_entry *entry, address_t start, uint64_t *room)
{
    struct dtype_field field;
    if (!dtype_open_field(walk->python, record, entry, &field))
        return false;
    if (field.is_title || !holds_objects(&field.dtype))
        return true;
    if (field.dtype.item_size > *room)
        return dtype_fail_impossible(record);
    *room -= field.dtype.item_size;
    walk->child.name = field_name(walk->python, entry->key);
    return visit_dtype(walk, &field.dtype, start + field.offset);
}

static bool visit_fields(struct walk *walk, const struct dtype *dtype, address_t fields,
                         address_t start)
{
    struct dict_cursor cursor;
    uint64_t room = dtype->item_size;
    if (!fields)
        return true;
    if (!dict_open(walk->python, fields, &cursor))
        return false;
    for (struct dict_entry entry; dict_next(&cursor, &entry);) {
        if (!visit_field(walk, dtype, &entry, start, &room))
            return false;
    }
    return !cursor.failed;
}

static bool visit_dtype(struct walk *walk, const struct dtype *dtype, address_t start)
{
    address_t subarray = 0;
    address_t fields = 0;
    if (!holds_objects(dtype))
        return true;
    if (dtype->number == DTYPE_OBJECT)
        return dtype->item_size == WORD ? visit_loops(walk, 0, start)
                                        : dtype_fail_impossible(dtype);
    if (walk->depth == MAX_DTYPE_NESTING)
        return dtype_fail_impossible(dtype);
    if (!dtype_read_parts(walk->python, dtype, &subarray, &fields))
        return false;
    walk->depth++;
    bool visited = subarray ? visit_subarray(walk, dtype, subarray, start)
                            : visit_fields(walk, dtype, fields, start);
    walk->depth--;
    return visited;
}

bool dtype_visit_objects(struct python *python, const struct dtype *dtype, address_t data,
                         uint64_t count, struct child_visitor *visitor)
{
    if (!count || !holds_objects(dtype))
        return true;
    struct walk walk = {
        .python = python,
        .visitor = visitor,
        .child = {.via = VIA_FIELD, .name = "data"},
        .loops = {{count, dtype->item_size}},
        .loop_count = 1,
    };
    return visit_dtype(&walk, dtype, data);
}

/* A new-style dtype is named by its class. StringDType keeps its two arguments in members. */
static bool print_new_style(struct printer *printer, struct object dtype)
{
    struct field missing = find_member(dtype.type, "na_object");
    struct field coerce = find_member(dtype.type, "coerce");
    address_t missing_value = 0;
    uint64_t coerces = 0;
    text_append(printer->out, type_short_name(dtype.type));
    if (missing.size != WORD || !coerce.size)
        return true;
    if (!read_field(printer->python, dtype.address, missing, &missing_value) ||
        !read_field(printer->python, dtype.address, coerce, &coerces))
        return false;
    text_append(printer->out, missing_value ? "(na_object=" : "(");
    if (missing_value && !print_inner(printer, dtype, missing_value))
        return false;
    if (!coerces)
        text_append(printer->out, missing_value ? ", coerce=False" : "coerce=False");
    return print_text(printer, ")");
}

/* A dtype that an extension has registered, such as bfloat16, is named by its scalar type. */
static bool print_user_defined(struct printer *printer, const struct dtype *dtype)
{
    const struct type *scalar = dtype_scalar_type(printer->python, dtype);
    return scalar && print_text(printer, type_short_name(scalar));
}

bool dtype_time_unit(struct python *python, const struct dtype *dtype, struct time_unit *unit)
{
    address_t metadata = 0;
    return read_pointer(python, dtype, DTYPE_1_C_METADATA, DTYPE_2_C_METADATA, &metadata) &&
           time_unit_read(python, metadata + DTYPE_TIME_UNIT, unit);
}

static bool print_time_unit(struct printer *printer, const struct dtype *dtype)
{
    struct time_unit unit;
    if (!dtype_time_unit(printer->python, dtype, &unit))
        return false;
    time_unit_append(printer->out, unit, "[", "]");
    return true;
}

bool dtype_print(struct printer *printer, const struct dtype *dtype)
{
    static const char *const names[] = {['i'] = "int",     ['u'] = "uint",     ['f'] = "float",
                                        ['c'] = "complex", ['M'] = "datetime", ['m'] = "timedelta"};
    if (dtype->number >= DTYPE_FIRST_NEW_STYLE)
        return print_new_style(printer, dtype->object);
    if (dtype->number >= DTYPE_FIRST_USER_DEFINED)
        return print_user_defined(printer, dtype);

    struct text *out = printer->out;
    const char *name = dtype->kind < COUNT_OF(names) ? names[dtype->kind] : NULL;
    if (dtype->kind == 'b' || dtype->kind == 'O')
        text_append(out, dtype->kind == 'b' ? "bool" : "object");
    else if (name && dtype->byte_order != '>')
        text_printf(out, "%s%" PRIu64, name, 8 * dtype->item_size);
    else
        text_printf(out, "%c%c%" PRIu64, dtype->byte_order == '=' ? '<' : (char)dtype->byte_order,
                    (char)dtype->kind, dtype->item_size / (dtype->kind == 'U' ? 4 : 1));
    return (dtype->kind != 'M' && dtype->kind != 'm') || print_time_unit(printer, dtype);
}
