/* numpy's arrays. */
#include "object/kind.h"
#include "object/library_facts.h"
#include "object/member.h"
#include "object/text/printer.h"

struct ndarray {
    address_t fields; /* where they start, after the PyObject */
    address_t data;
    address_t shape;
    const uint8_t *extents;
    uint32_t rank;
    uint64_t count;
    uint64_t item_size;
    uint64_t sort;       /* dtype.kind */
    uint64_t byte_order; /* dtype.byteorder */
    bool owns_data;
};

static bool read_dtype_member(struct python *python, struct object dtype, const char *name,
                              uint64_t *value)
{
    for (const struct type *type = dtype.type; type; type = type->base) {
        for (size_t i = 0; i < type->member_count; i++) {
            struct c_member member = member_as_c(&type->members[i]);
            if (strcmp(member.name, name) == 0)
                return read_field(python, dtype.address,
                                  (struct field){.offset = member.offset, .size = member.size},
                                  value);
        }
    }
    return fail_at(ERROR_CORRUPT, dtype.address, "the object at " ADDRESS " is no dtype",
                   dtype.address);
}

static bool count_items(struct python *python, struct object object, struct ndarray *array)
{
    uint64_t bytes = 0;
    bool is_possible = array->rank <= NDARRAY_MAX_RANK;
    array->extents = read_bytes(python, array->shape, is_possible ? array->rank * WORD : 0);
    if (!array->extents)
        return false;
    array->count = 1;
    for (size_t i = 0; is_possible && i < array->rank; i++)
        is_possible = !__builtin_mul_overflow(array->count, load_word(array->extents + i * WORD),
                                              &array->count);
    return (is_possible && !__builtin_mul_overflow(array->count, array->item_size, &bytes)) ||
           fail_at(ERROR_CORRUPT, object.address,
                   "the ndarray at " ADDRESS " has an impossible shape", object.address);
}

static bool read_ndarray(struct python *python, struct object object, struct ndarray *array)
{
    address_t start = object.address + python->layout->object.shape.size;
    const uint8_t *fields = read_bytes(python, start, NDARRAY_KNOWN_BYTES);
    struct object dtype;
    if (!fields || !object_open(python, load_word(fields + NDARRAY_DTYPE), &dtype))
        return false;
    *array = (struct ndarray){
        .fields = start,
        .data = load_word(fields + NDARRAY_DATA),
        .shape = load_word(fields + NDARRAY_SHAPE),
        .rank = (uint32_t)load_unsigned(fields + NDARRAY_RANK, sizeof(int32_t)),
        .owns_data = load_unsigned(fields + NDARRAY_FLAGS, sizeof(int32_t)) & NDARRAY_OWNS_DATA,
    };
    return read_dtype_member(python, dtype, "itemsize", &array->item_size) &&
           read_dtype_member(python, dtype, "kind", &array->sort) &&
           read_dtype_member(python, dtype, "byteorder", &array->byte_order) &&
           count_items(python, object, array);
}

/* A view has no data of its own, so the data counts once. The strides follow the shape. */
static bool ndarray_blocks(struct python *python, struct object object,
                           struct block_visitor *visitor)
{
    struct ndarray array;
    return read_ndarray(python, object, &array) &&
           (!array.rank || visitor->visit(visitor, array.shape, (uint64_t)array.rank * 2 * WORD)) &&
           (!array.owns_data || !array.data ||
            (check_count(object.address, array.count * array.item_size) &&
             visitor->visit(visitor, array.data, array.count * array.item_size)));
}

static bool ndarray_items(struct python *python, struct object object,
                          struct child_visitor *visitor)
{
    struct ndarray array;
    struct child base = {.via = VIA_ATTRIBUTE, .name = "base"};
    struct child dtype = {.via = VIA_ATTRIBUTE, .name = "dtype"};
    struct child item = {.via = VIA_FIELD, .name = "data"};
    if (!read_ndarray(python, object, &array) ||
        !children_visit_word(python, array.fields + NDARRAY_BASE, base, visitor) ||
        !children_visit_word(python, array.fields + NDARRAY_DTYPE, dtype, visitor))
        return false;
    for (; array.owns_data && array.sort == 'O' && item.index < array.count; item.index++) {
        if (!children_visit_word(python, array.data + item.index * WORD, item, visitor))
            return false;
    }
    return true;
}

/* As str(dtype) gives it, less a datetime's unit and a record's fields. */
static void append_dtype(struct text *out, const struct ndarray *array)
{
    static const char *const names[] = {['i'] = "int",     ['u'] = "uint",     ['f'] = "float",
                                        ['c'] = "complex", ['M'] = "datetime", ['m'] = "timedelta"};
    const char *name = array->sort < COUNT_OF(names) ? names[array->sort] : NULL;
    if (array->sort == 'b' || array->sort == 'O')
        text_append(out, array->sort == 'b' ? "bool" : "object");
    else if (name && array->byte_order != '>')
        text_printf(out, "%s%" PRIu64, name, 8 * array->item_size);
    else
        text_printf(out, "%c%c%" PRIu64, array->byte_order == '=' ? '<' : (char)array->byte_order,
                    (char)array->sort, array->item_size / (array->sort == 'U' ? 4 : 1));
}

static bool print_ndarray(struct printer *printer, struct object object)
{
    struct text *out = printer->out;
    struct ndarray array;
    if (!read_ndarray(printer->python, object, &array))
        return false;
    text_printf(out, "%s(shape=(", type_name(printer->python, object.type));
    for (size_t i = 0; i < array.rank; i++)
        text_printf(out, "%s%" PRIu64, i ? ", " : "", load_word(array.extents + i * WORD));
    text_append(out, array.rank == 1 ? ",), dtype=" : "), dtype=");
    append_dtype(out, &array);
    text_printf(out, ", size=%" PRIu64 ", nbytes=%" PRIu64 "%s)", array.count,
                array.count * array.item_size, array.owns_data ? "" : ", owndata=False");
    return true;
}

const struct kind ndarray_kind = {
    .names = {"numpy.ndarray"},
    .shape = KIND_SHAPE(object),
    .blocks = ndarray_blocks,
    .items = ndarray_items,
    .print = print_ndarray,
};
