/* Describes the kind of numpy.ndarray. */
#include "object/libraries/numpy_facts.h"
#include "object/libraries/numpy_items.h"
#include "object/text/printer.h"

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

static bool print_element(struct printer *printer, const void *array, const uint64_t *position)
{
    return ndarray_print_item(printer, array, position);
}

static bool print_values(struct printer *printer, struct ndarray *array)
{
    uint64_t extents[NDARRAY_MAX_RANK];
    for (size_t i = 0; i < array->rank; i++)
        extents[i] = load_word(array->extents + i * WORD);
    return ndarray_read_steps(printer->python, array) && print_text(printer, ", values=") &&
           print_grid(printer, &(struct grid){array->rank, extents, ndarray_middle(array),
                                              print_element, array});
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
           print_format(printer, ", size=%" PRIu64 ", nbytes=%" PRIu64 "%s", array.count,
                        array.count * array.dtype.item_size,
                        array.owns_data ? "" : ", owndata=False") &&
           (!numpy_has_text(&array.dtype) || print_values(printer, &array)) &&
           print_text(printer, ")");
}

const struct kind ndarray_kind = {
    .names = {"numpy.ndarray"},
    .shape = KIND_SHAPE(object),
    .blocks = ndarray_blocks,
    .items = ndarray_items,
    .print = print_ndarray,
};
