#include "object/libraries/numpy_items.h"

#include "object/dict.h"
#include "object/integer.h"
#include "object/known/known_class.h"
#include "object/libraries/numpy_facts.h"
#include "object/libraries/numpy_scalars.h"
#include "object/text/printer.h"

enum {
    MAX_NUMBER_BYTES = 16,
    MAX_PRINTED_NESTING = 16, /* of records and subarrays */
};

/* An item, or the first of a subarray's elements. */
struct item {
    struct object array;
    struct dtype dtype;
    address_t address;
    unsigned depth;
    struct grid grid;
};

static uint64_t part_size(const struct dtype *dtype)
{
    return dtype->kind == 'c' ? dtype->item_size / 2 : dtype->item_size;
}

bool numpy_has_text(const struct dtype *dtype)
{
    uint64_t size = part_size(dtype);
    if (dtype->number >= DTYPE_FIRST_USER_DEFINED || !dtype->kind)
        return false;
    if (strchr("SVU", (char)dtype->kind))
        return dtype->kind != 'U' || dtype->byte_order != '>';
    if (dtype->kind == 'f' && size == LONG_DOUBLE_BYTES)
        return true;
    if (strchr("OMm", (char)dtype->kind))
        return size == WORD;
    return strchr("biufc", (char)dtype->kind) &&
           (size == 2 || size == 4 || size == 8 || (size == 1 && strchr("biu", (char)dtype->kind)));
}

static bool print_number(struct printer *printer, const struct item *item)
{
    const struct dtype *dtype = &item->dtype;
    const uint8_t *stored = read_bytes(printer->python, item->address, dtype->item_size);
    uint8_t bytes[MAX_NUMBER_BYTES] = {0};
    struct time_unit unit;
    if (!stored)
        return false;
    uint64_t reversal = dtype->byte_order == '>' ? part_size(dtype) - 1 : 0;
    for (uint64_t i = 0; i < min_u64(dtype->item_size, sizeof bytes); i++)
        bytes[i] = stored[i ^ reversal];
    if (dtype->kind == 'f' && dtype->item_size == LONG_DOUBLE_BYTES) {
        numpy_append_long_double(printer->out, printer->python->target, bytes);
        return true;
    }
    if (numpy_append_number(printer->out, dtype->kind, bytes, dtype->item_size))
        return true;
    if (!dtype_time_unit(printer->python, dtype, &unit))
        return false;
    numpy_append_time(printer->out, dtype->kind, (int64_t)load_word(bytes), unit);
    return true;
}

/* A string is padded with NULs to the size of the item. */
static bool print_string(struct printer *printer, const struct item *item)
{
    uint32_t width = item->dtype.kind == 'U' ? 4 : 1;
    struct characters string = {item->address, item->dtype.item_size / width, width, width == 1};
    const uint8_t *units = read_bytes(printer->python, item->address, item->dtype.item_size);
    while (units && item->dtype.kind != 'V' && string.length &&
           !load_unsigned(units + (string.length - 1) * width, width))
        string.length--;
    return units && print_characters(printer, &string, string.is_binary ? "b" : "", false);
}

static bool print_item(struct printer *printer, const struct item *item);

static bool print_record(struct printer *printer, const struct item *record, address_t fields)
{
    struct dict_cursor cursor;
    uint64_t printed = 0;
    if (!dict_open(printer->python, fields, &cursor))
        return false;
    text_append_char(printer->out, '(');
    for (struct dict_entry entry; dict_next(&cursor, &entry);) {
        struct dtype_field field;
        if (!dtype_open_field(printer->python, &record->dtype, &entry, &field))
            return false;
        if (field.is_title)
            continue;
        if (!print_next_item(printer, &printed))
            break;
        if (!print_item(printer, &(struct item){.array = record->array,
                                                .dtype = field.dtype,
                                                .address = record->address + field.offset,
                                                .depth = record->depth + 1}))
            return false;
    }
    return !cursor.failed && print_text(printer, printed == 1 ? ",)" : ")");
}

static bool print_element(struct printer *printer, const void *context, const uint64_t *position)
{
    struct item element = *(const struct item *)context;
    uint64_t index = 0;
    for (size_t i = 0; i < element.grid.rank; i++)
        index = index * element.grid.extents[i] + position[i];
    element.address += index * element.dtype.item_size;
    return print_item(printer, &element);
}

/* A subarray has the dtype of its elements, and then a tuple of its extents. */
static bool print_subarray(struct printer *printer, const struct item *item, address_t subarray)
{
    struct python *python = printer->python;
    uint64_t extents[MAX_GRID_RANK];
    struct item first = {.array = item->array, .address = item->address, .depth = item->depth + 1};
    struct known_items shape;
    struct object object;
    address_t address = 0;
    if (!read_word(python, subarray, &address) || !dtype_open(python, address, &first.dtype) ||
        !read_word(python, subarray + WORD, &address) ||
        !object_open_as(python, address, KIND_TUPLE, &object) ||
        !known_open_items(python, object, &shape))
        return false;
    uint64_t size = first.dtype.item_size;
    for (size_t i = 0; i < min_u64(shape.count, COUNT_OF(extents)); i++) {
        if (!known_open_item(python, shape, i, &object) ||
            !integer_read(python, object.address, (int64_t *)&extents[i]))
            return dtype_fail_impossible(&item->dtype);
        size *= extents[i];
    }
    if (shape.count > COUNT_OF(extents) || size != item->dtype.item_size)
        return dtype_fail_impossible(&item->dtype);
    first.grid = (struct grid){(uint32_t)shape.count, extents, 0, print_element, &first};
    return print_grid(printer, &first.grid);
}

static bool print_item(struct printer *printer, const struct item *item)
{
    const struct dtype *dtype = &item->dtype;
    address_t address = 0;
    address_t fields = 0;
    if (item->depth > MAX_PRINTED_NESTING)
        return printer_cut(printer);
    if (!numpy_has_text(dtype))
        return print_text(printer, "<") && dtype_print(printer, dtype) && print_text(printer, ">");
    if (dtype->kind == 'O')
        return read_word(printer->python, item->address, &address) &&
               print_inner(printer, item->array, address ? address : printer->python->none);
    if (dtype->kind == 'V' && !dtype_read_parts(printer->python, dtype, &address, &fields))
        return false;
    if (address || fields) {
        printer->depth++;
        bool printed =
            address ? print_subarray(printer, item, address) : print_record(printer, item, fields);
        printer->depth--;
        return printed;
    }
    return strchr("SVU", (char)dtype->kind) ? print_string(printer, item)
                                            : print_number(printer, item);
}

bool ndarray_print_item(struct printer *printer, const struct ndarray *array,
                        const uint64_t *position)
{
    return print_item(printer, &(struct item){.array = array->object,
                                              .dtype = array->dtype,
                                              .address = ndarray_locate(array, position)});
}
