/* Describes array.array and memoryview. */
#include "object/library_facts.h"
#include "object/text/printer.h"
#include "object/text/real.h"

struct array {
    address_t items;
    uint64_t length;
    uint64_t allocated;
    uint32_t item_size;
    char code[4];
};

static bool read_array(struct python *python, struct object object, struct array *array)
{
    const struct layout *layout = python->layout;
    struct view view;
    struct view format;
    if (!read_view(python, object.address, layout->array.shape, &view) ||
        !read_view(python, view_get(view, layout->array.format), layout->array_format.shape,
                   &format))
        return false;
    *array = (struct array){
        .items = view_get(view, layout->array.items),
        .length = view_get(view, layout->var_object.size),
        .allocated = view_get(view, layout->array.allocated),
        .item_size = (uint32_t)view_get(format, layout->array_format.item_size),
    };
    struct field code = layout->array_format.code;
    memcpy(array->code, format.bytes + code.offset,
           min_u64(max_u64(code.count, 1), sizeof array->code - 1));
    return check_count(object.address, array->allocated) &&
           ((array->length <= array->allocated && array->item_size <= MAX_ITEMSIZE) ||
            fail_at(ERROR_CORRUPT, object.address, "the array at " ADDRESS " has impossible sizes",
                    object.address));
}

static bool array_blocks(struct python *python, struct object object, struct block_visitor *visitor)
{
    struct array array;
    return read_array(python, object, &array) &&
           (!array.items ||
            visitor->visit(visitor, array.items, array.allocated * array.item_size));
}

static void append_array_item(struct text *out, const struct array *array, const uint8_t *bytes)
{
    char code = array->code[0];
    bool is_signed = strchr("bhilq", code) != NULL;
    if (code == 'f' || code == 'd') {
        real_append(out, load_real(bytes, array->item_size), REAL_WITH_POINT);
    } else if (is_signed || strchr("BHILQ", code)) {
        uint64_t number =
            load_field(bytes, (struct field){.size = array->item_size, .is_signed = is_signed});
        text_printf(out, is_signed ? "%" PRId64 : "%" PRIu64, number);
    } else {
        /* Half floats and complex numbers are printed as their bytes. */
        text_append_char(out, '<');
        for (uint32_t i = 0; i < array->item_size; i++)
            text_printf(out, "%02x", bytes[i]);
        text_append_char(out, '>');
    }
}

static bool print_array_numbers(struct printer *printer, const struct array *array)
{
    text_append_char(printer->out, '[');
    for (uint64_t printed = 0; printed < array->length;) {
        const uint8_t *bytes = read_bytes(
            printer->python, array->items + printed * array->item_size, array->item_size);
        if (!bytes)
            return false;
        if (!print_next_item(printer, &printed))
            break;
        append_array_item(printer->out, array, bytes);
    }
    return print_text(printer, "]");
}

static bool print_array(struct printer *printer, struct object object)
{
    struct array array;
    if (!read_array(printer->python, object, &array))
        return false;
    uint32_t size = array.item_size;
    if (!array.code[0] || !size || (size & (size - 1)) || size > 2 * WORD)
        return fail_at(ERROR_CORRUPT, object.address, "the array at " ADDRESS " has no item type",
                       object.address);
    text_printf(printer->out, "%s('%s'%s", type_short_name(object.type), array.code,
                array.length ? ", " : "");
    struct characters text = {array.items, array.length, size, array.code[0] == 'c'};
    if (array.length && !(strchr("cuw", array.code[0]) ? print_characters(printer, &text, "", false)
                                                       : print_array_numbers(printer, &array)))
        return false;
    return print_text(printer, ")");
}

const struct kind array_kind = {
    .names = {"array.array"},
    .shape = KIND_SHAPE(array),
    .blocks = array_blocks,
    .print = print_array,
};

static bool print_memoryview(struct printer *printer, struct object object)
{
    struct python *python = printer->python;
    const struct layout *layout = python->layout;
    struct view view;
    if (!read_view(python, object.address, layout->memoryview.shape, &view))
        return false;
    if (view_get(view, layout->memoryview.flags) & MEMORYVIEW_RELEASED)
        return print_opaque(printer, "released memory", object.address);

    address_t format = view_get(view, layout->memoryview.format);
    address_t address = view_get(view, layout->memoryview.exporter);
    struct object exporter;
    text_printf(printer->out, "<memory at " ADDRESS ": %" PRIu64 " bytes%s, format '",
                object.address, view_get(view, layout->memoryview.length),
                view_get(view, layout->memoryview.is_read_only) ? ", read-only" : "");
    if ((format && !read_c_string(python, format, printer->out)) ||
        (address && !object_open(python, address, &exporter)))
        return false;
    text_append(printer->out, format ? "'" : "B'");
    if (address)
        text_printf(printer->out, ", of the %s at " ADDRESS, type_name(python, exporter.type),
                    address);
    return print_text(printer, ">");
}

/* Python 3 borrows the exporter from the managed buffer; Python 2 has none, and owns it. */
static bool memoryview_items(struct python *python, struct object object,
                             struct child_visitor *visitor)
{
    struct child exporter = {.via = VIA_FIELD, .name = "obj"};
    return !python->features.python2 ||
           children_visit_word(python, object.address + python->layout->memoryview.exporter.offset,
                               exporter, visitor);
}

const struct kind memoryview_kind = {
    .names = {"memoryview"},
    .shape = KIND_SHAPE(memoryview),
    .items = memoryview_items,
    .owns_fields = true,
    .borrowed = {"obj"},
    .print = print_memoryview,
};

SIMPLE_KIND(managed_buffer, "managedbuffer");
