#include "object/string.h"

#include <unistr.h>

static bool unicode_characters(struct python *python, address_t address,
                               struct characters *characters)
{
    const struct layout *layout = python->layout;
    struct view view;
    if (!read_view(python, address, layout->ascii.shape, &view))
        return false;
    characters->length = view_get(view, layout->ascii.length);
    characters->width = (uint32_t)view_get(view, layout->ascii.width);
    if (view_get(view, layout->ascii.is_compact)) {
        bool is_ascii = view_get(view, layout->ascii.is_ascii);
        characters->data =
            address + (is_ascii ? layout->ascii.shape.size : layout->compact_unicode.shape.size);
        return true;
    }
    if (characters->width || !layout->ascii.wide_data.present)
        return read_field(python, address, layout->unicode.data, &characters->data);

    /* The string was made through the wchar_t API, and has not been used yet. */
    characters->width = 4;
    characters->data = view_get(view, layout->ascii.wide_data);
    return read_field(python, address, layout->compact_unicode.wide_length, &characters->length);
}

/* Include/unicodeobject.h: Python 2 puts the width of its build into its functions' names. */
static bool python2_unicode_characters(struct python *python, address_t address,
                                       struct characters *characters)
{
    const struct layout *layout = python->layout;
    address_t function = 0;
    if (!python->unicode_width)
        python->unicode_width = python_export(python, "PyUnicodeUCS2_GetSize", &function) ? 2 : 4;
    characters->width = python->unicode_width;
    return read_field(python, address, layout->unicode.data, &characters->data) &&
           read_field(python, address, layout->unicode.length, &characters->length);
}

static bool find_characters(struct python *python, struct object object,
                            struct characters *characters)
{
    const struct layout *layout = python->layout;
    enum kind_id kind = object.type->kind_id;
    *characters = (struct characters){.width = 1, .is_binary = kind != KIND_STR};
    if (kind == KIND_STR)
        return python->features.python2
                   ? python2_unicode_characters(python, object.address, characters)
                   : unicode_characters(python, object.address, characters);

    if (!has_characters(object))
        return fail_at(ERROR_CORRUPT, object.address,
                       "the object at " ADDRESS " is a %s, not a string", object.address,
                       type_name(python, object.type));
    characters->data = object.address + layout->bytes.data.offset;
    return read_field(python, object.address, layout->var_object.size, &characters->length) &&
           (kind != KIND_BYTEARRAY ||
            read_field(python, object.address, layout->bytearray.start, &characters->data));
}

bool string_characters(struct python *python, struct object object, struct characters *characters)
{
    if (!find_characters(python, object, characters) ||
        !check_count(object.address, characters->length))
        return false;
    uint32_t width = characters->width;
    return width == 1 || width == 2 || width == 4 ||
           fail_at(ERROR_CORRUPT, object.address,
                   "the string at " ADDRESS " claims %u bytes a character", object.address, width);
}

uint32_t string_next(const struct python *python, const uint8_t *units, uint32_t width,
                     uint64_t length, uint64_t *index)
{
    uint32_t unit = (uint32_t)load_unsigned(units + (*index)++ * width, width);
    if (!python->features.python2 || width != 2 || *index == length)
        return unit;

    /* A narrow build of Python 2 holds UTF-16. */
    uint16_t pair[] = {(uint16_t)unit, (uint16_t)load_unsigned(units + *index * width, width)};
    ucs4_t joined = 0;
    if (u16_mbtoucr(&joined, pair, 2) != 2)
        return unit;
    ++*index;
    return joined;
}

bool string_append_characters(struct python *python, const struct characters *characters,
                              struct text *out)
{
    const uint8_t *units =
        read_bytes(python, characters->data, characters->length * characters->width);
    if (!units)
        return false;
    for (uint64_t i = 0; i < characters->length;) {
        uint64_t plain = i;
        while (characters->width == 1 && i < characters->length &&
               (units[i] < 0x80 || characters->is_binary))
            i++;
        text_append_bytes(out, units + plain, i - plain);
        if (i < characters->length)
            text_append_code_point(
                out, string_next(python, units, characters->width, characters->length, &i));
    }
    return text_check(out);
}

bool string_append(struct python *python, address_t string, struct text *out)
{
    struct object object;
    struct characters characters;
    return object_open(python, string, &object) && string_characters(python, object, &characters) &&
           string_append_characters(python, &characters, out);
}

bool string_append_field(struct python *python, address_t base, struct field field,
                         struct text *out)
{
    address_t string = 0;
    return read_field(python, base, field, &string) && string_append(python, string, out);
}

static bool is_ascii(const char *bytes, size_t length)
{
    unsigned all = 0;
    for (size_t i = 0; i < length; i++)
        all |= (uint8_t)bytes[i];
    return all <= INT8_MAX;
}

bool string_equals(struct python *python, address_t string, const char *utf8, size_t length,
                   bool *equal)
{
    struct object object;
    struct characters characters;
    *equal = false;
    if (!object_open(python, string, &object))
        return false;
    if (!is_string(object))
        return true;
    if (!string_characters(python, object, &characters))
        return false;
    if (characters.length > length)
        return true;
    if (characters.width == 1 && is_ascii(utf8, length)) {
        const uint8_t *bytes =
            characters.length == length ? read_bytes(python, characters.data, length) : NULL;
        *equal = bytes && memcmp(bytes, utf8, length) == 0;
        return bytes || characters.length != length;
    }

    SCOPED_TEXT(content);
    if (!string_append_characters(python, &characters, &content))
        return false;
    *equal = content.length == length && memcmp(text_string(&content), utf8, length) == 0;
    return true;
}
