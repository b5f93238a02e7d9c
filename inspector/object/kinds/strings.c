/* Describes str, bytes, bytearray and Python 2's unicode. */
#include "object/text/printer.h"

static bool string_length(struct python *python, struct object object, uint64_t *length)
{
    struct characters characters;
    if (!string_characters(python, object, &characters))
        return false;
    *length = characters.length;
    return true;
}

static bool print_string(struct printer *printer, struct object object)
{
    struct python *python = printer->python;
    enum kind_id kind = object.type->kind_id;
    const char *prefix = !is_string(object)                             ? "b"
                         : kind == KIND_STR && python->features.python2 ? "u"
                                                                        : "";
    bool escapes_single_quote =
        kind == KIND_BYTEARRAY && python->version < BYTEARRAY_QUOTES_AS_BYTES_SINCE;
    struct characters characters;
    return string_characters(python, object, &characters) &&
           print_characters(printer, &characters, prefix, escapes_single_quote);
}

/* Python 2's str. */
const struct kind byte_string_kind = {
    .names = {"str"},
    .shape = KIND_SHAPE(byte_string),
    .length = string_length,
    .print = print_string,
};

const struct kind bytes_kind = {
    .names = {"bytes"},
    .shape = KIND_SHAPE(bytes),
    .length = string_length,
    .print = print_string,
};

/* A compact string has a shorter struct than its type says, and its characters right after it. */
static bool str_form(struct python *python, struct object object, struct form *form)
{
    const struct layout *layout = python->layout;
    struct view view;
    if (python->features.python2)
        return true;
    if (!read_view(python, object.address, layout->ascii.shape, &view))
        return false;
    if (!view_get(view, layout->ascii.is_compact))
        return true;

    bool is_ascii = view_get(view, layout->ascii.is_ascii);
    struct shape shape = is_ascii ? layout->ascii.shape : layout->compact_unicode.shape;
    uint32_t width = (uint32_t)view_get(view, layout->ascii.width);
    form->item_count = view_get(view, layout->ascii.length);
    form->size = shape.size + (form->item_count + 1) * width;
    form->declaration = shape.declaration;
    form->has_no_blocks = is_ascii;
    form->tail = (struct tail){
        .name = "data", .offset = shape.size, .count = form->item_count + 1, .element_size = width};
    return check_count(object.address, form->item_count);
}

static bool visit_utf8_copy(struct python *python, struct object object, address_t data,
                            struct block_visitor *visitor)
{
    const struct layout *layout = python->layout;
    struct view view;
    if (!read_view(python, object.address, layout->compact_unicode.shape, &view))
        return false;
    address_t utf8 = view_get(view, layout->compact_unicode.utf8);
    uint64_t length = view_get(view, layout->compact_unicode.utf8_length);
    return !utf8 || utf8 == data ||
           (check_count(object.address, length) && visitor->visit(visitor, utf8, length + 1));
}

static bool str_blocks(struct python *python, struct object object, struct block_visitor *visitor)
{
    const struct layout *layout = python->layout;
    struct view view = {0};
    bool is_compact = false;
    if (!python->features.python2) {
        if (!read_view(python, object.address, layout->ascii.shape, &view))
            return false;
        is_compact = view_get(view, layout->ascii.is_compact);
        if (is_compact && view_get(view, layout->ascii.is_ascii))
            return true;
    }
    struct characters characters;
    return string_characters(python, object, &characters) &&
           (is_compact ||
            visitor->visit(visitor, characters.data, (characters.length + 1) * characters.width)) &&
           (python->features.python2 || visit_utf8_copy(python, object, characters.data, visitor));
}

const struct kind str_kind = {
    .names = {"str", "unicode"},
    .shape = KIND_SHAPE(unicode),
    .form = str_form,
    .blocks = str_blocks,
    .length = string_length,
    .owns_fields = true,
    .print = print_string,
};

static bool bytearray_blocks(struct python *python, struct object object,
                             struct block_visitor *visitor)
{
    const struct layout *layout = python->layout;
    struct view view;
    if (layout->bytearray.bytes_object.present)
        return true; /* the buffer lies in that object */
    if (!read_view(python, object.address, layout->bytearray.shape, &view))
        return false;
    address_t buffer = view_get(view, layout->bytearray.buffer);
    uint64_t size = view_get(view, layout->bytearray.allocated);
    return !buffer || (check_count(object.address, size) && visitor->visit(visitor, buffer, size));
}

static bool print_bytearray(struct printer *printer, struct object object)
{
    bool names_subclass = printer->python->version >= SUBCLASS_NAMED_IN_REPR_SINCE;
    return print_format(printer, "%s(",
                        names_subclass ? type_short_name(object.type) : "bytearray") &&
           print_string(printer, object) && print_text(printer, ")");
}

const struct kind bytearray_kind = {
    .names = {"bytearray"},
    .shape = KIND_SHAPE(bytearray),
    .blocks = bytearray_blocks,
    .length = string_length,
    .owns_fields = true,
    .print = print_bytearray,
};
