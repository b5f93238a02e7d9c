#include "object/libraries/numpy.h"

#include "object/libraries/numpy_facts.h"
#include "object/text/printer.h"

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
    return (is_possible && !__builtin_mul_overflow(array->count, array->dtype.item_size, &bytes)) ||
           fail_at(ERROR_CORRUPT, object.address,
                   "the ndarray at " ADDRESS " has an impossible shape", object.address);
}

bool ndarray_open(struct python *python, struct object object, struct ndarray *array)
{
    address_t start = object.address + python->layout->object.shape.size;
    const uint8_t *fields = read_bytes(python, start, NDARRAY_KNOWN_BYTES);
    if (!fields)
        return false;
    *array = (struct ndarray){
        .fields = start,
        .data = load_word(fields + NDARRAY_DATA),
        .shape = load_word(fields + NDARRAY_SHAPE),
        .strides = load_word(fields + NDARRAY_STRIDES),
        .rank = (uint32_t)load_unsigned(fields + NDARRAY_RANK, sizeof(int32_t)),
        .owns_data = load_unsigned(fields + NDARRAY_FLAGS, sizeof(int32_t)) & NDARRAY_OWNS_DATA,
    };
    return dtype_open(python, load_word(fields + NDARRAY_DTYPE), &array->dtype) &&
           count_items(python, object, array);
}

/* A view has no data of its own, so the data counts once. The strides follow the shape. */
static bool ndarray_blocks(struct python *python, struct object object,
                           struct block_visitor *visitor)
{
    struct ndarray array;
    return ndarray_open(python, object, &array) &&
           (!array.rank || visitor->visit(visitor, array.shape, (uint64_t)array.rank * 2 * WORD)) &&
           (!array.owns_data || !array.data ||
            (check_count(object.address, array.count * array.dtype.item_size) &&
             visitor->visit(visitor, array.data, array.count * array.dtype.item_size)));
}

/* The items of an array that owns them fill its block, in whatever order its strides give. */
static bool ndarray_items(struct python *python, struct object object,
                          struct child_visitor *visitor)
{
    struct ndarray array;
    struct child base = {.via = VIA_ATTRIBUTE, .name = "base"};
    struct child dtype = {.via = VIA_ATTRIBUTE, .name = "dtype"};
    return ndarray_open(python, object, &array) &&
           children_visit_word(python, array.fields + NDARRAY_BASE, base, visitor) &&
           children_visit_word(python, array.fields + NDARRAY_DTYPE, dtype, visitor) &&
           (!array.owns_data ||
            dtype_visit_objects(python, &array.dtype, array.data, array.count, visitor));
}

void ndarray_append_tuple(struct text *out, const struct ndarray *array, const uint8_t *words)
{
    text_append_char(out, '(');
    for (size_t i = 0; i < array->rank; i++)
        text_printf(out, "%s%" PRId64, i ? ", " : "", (int64_t)load_word(words + i * WORD));
    text_append(out, array->rank == 1 ? ",)" : ")");
}

static bool print_ndarray(struct printer *printer, struct object object)
{
    struct text *out = printer->out;
    struct ndarray array;
    if (!ndarray_open(printer->python, object, &array))
        return false;
    text_printf(out, "%s(shape=", type_name(printer->python, object.type));
    ndarray_append_tuple(out, &array, array.extents);
    return print_text(printer, ", dtype=") && dtype_print(printer, &array.dtype) &&
           print_format(printer, ", size=%" PRIu64 ", nbytes=%" PRIu64 "%s)", array.count,
                        array.count * array.dtype.item_size,
                        array.owns_data ? "" : ", owndata=False");
}

const struct kind ndarray_kind = {
    .names = {"numpy.ndarray"},
    .shape = KIND_SHAPE(object),
    .blocks = ndarray_blocks,
    .items = ndarray_items,
    .print = print_ndarray,
};
