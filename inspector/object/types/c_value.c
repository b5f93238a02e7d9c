#include "object/types/c_value.h"

#include "object/text/quote.h"
#include "object/text/real.h"

#include <unistr.h>

enum {
    SHOWN_BYTES = 240 /* of the text of a string, an array or a struct */
};

/* A char pointer may lead to any bytes, so only valid text without controls is shown as a string.
 */
static bool append_text(struct python *python, const char *bytes, size_t length, struct text *out)
{
    for (size_t i = 0; i < length; i++) {
        if ((uint8_t)bytes[i] < ' ' && !strchr("\t\n\r", bytes[i]))
            return false;
    }
    if (u8_check((const uint8_t *)bytes, length))
        return false;
    size_t shown = min_u64(length, SHOWN_BYTES);
    while (shown < length && ((uint8_t)bytes[shown] & 0xc0) == 0x80)
        shown--;
    quote_utf8(python, bytes, shown, out);
    text_append(out, shown < length ? "…" : "");
    return true;
}

static bool is_bool(const struct c_member *member)
{
    return strcmp(member->type, "_Bool") == 0 || strcmp(member->type, "bool") == 0;
}

/* Returns the name of the Python type that the value is shown as, or NULL if it has none. */
static const char *append_scalar(struct python *python, const struct c_member *member,
                                 const uint8_t *bytes, struct text *out)
{
    SCOPED_TEXT(string);
    struct field field = {.size = member->size,
                          .bit_shift = member->bit_shift,
                          .bit_width = member->bit_width,
                          .is_signed = member->holds == C_SIGNED};
    uint64_t number = load_field(bytes, field);
    if (member->holds == C_FLOAT) {
        real_append(out, load_real(bytes, member->size), REAL_WITH_POINT);
        return "float";
    }
    if (is_bool(member)) {
        text_append(out, number ? "True" : "False");
        return "bool";
    }
    if (member->holds == C_SIGNED || member->holds == C_UNSIGNED || member->holds == C_CHAR) {
        text_printf(out, field.is_signed ? "%" PRId64 : "%" PRIu64, number);
        return "int";
    }
    if (!number)
        text_append(out, "NULL");
    else if (member->holds != C_STRING || !read_c_string(python, number, &string) ||
             !append_text(python, text_string(&string), string.length, out))
        text_printf(out, ADDRESS, number);
    return NULL;
}

static const char *append_value(struct python *python, const struct c_member *member,
                                const uint8_t *bytes, struct text *out);

static bool append_separator(struct text *out, size_t index)
{
    text_append(out, index ? ", " : "");
    if (out->length < SHOWN_BYTES && !out->failed)
        return true;
    text_append(out, "…");
    return false;
}

static void append_array(struct python *python, const struct c_member *array, const uint8_t *bytes,
                         struct text *out)
{
    struct c_member element = *array;
    element.size = array->element_size;
    element.element_size = 0;
    if (array->holds == C_CHAR && element.size == 1 &&
        append_text(python, (const char *)bytes, strnlen((const char *)bytes, array->size), out))
        return;
    text_append_char(out, '[');
    for (size_t i = 0; i < array->size / element.size && append_separator(out, i); i++)
        append_value(python, &element, bytes + i * element.size, out);
    text_append_char(out, ']');
}

static void append_struct(struct python *python, const struct c_struct *declaration,
                          const uint8_t *bytes, struct text *out)
{
    text_append_char(out, '{');
    for (size_t i = 0; i < declaration->member_count && append_separator(out, i); i++) {
        const struct c_member *member = &declaration->members[i];
        text_printf(out, "%s%s", member->name, *member->name ? "=" : "");
        append_value(python, member, bytes + member->offset, out);
    }
    text_append_char(out, '}');
}

static bool is_scalar(const struct c_member *member)
{
    uint32_t size = member->size;
    if (member->holds == C_FLOAT)
        return (size == sizeof(float) || size == sizeof(double)) &&
               !strstr(member->type, "complex");
    return member->holds != C_STRUCT && (size == 1 || size == 2 || size == 4 || size == WORD);
}

static const char *append_value(struct python *python, const struct c_member *member,
                                const uint8_t *bytes, struct text *out)
{
    if (member->element_size)
        append_array(python, member, bytes, out);
    else if (member->nested && member->nested->size <= member->size)
        append_struct(python, member->nested, bytes, out);
    else if (is_scalar(member))
        return append_scalar(python, member, bytes, out);
    else
        text_printf(out, "<%s>", member->type);
    return NULL;
}

bool c_value_get(struct python *python, address_t object, const struct c_member *member,
                 struct member_value *value)
{
    SCOPED_TEXT(repr);
    *value = (struct member_value){0};
    const uint8_t *bytes = read_bytes(python, object + member->offset, member->size);
    if (!bytes)
        return false;
    /* A field may keep a pointer that is no longer in use, so a dead referent is not damage. */
    if (member->holds == C_OBJECT && member->size == WORD && !member->element_size) {
        struct object referent;
        address_t address = load_word(bytes);
        if (!address || object_open(python, address, &referent)) {
            value->object = address;
            return true;
        }
    }
    const char *python_type = append_value(python, member, bytes, &repr);
    value->type_name = python_type ? python_type : member->type;
    value->repr = text_keep(&repr, &python->arena);
    return value->repr != NULL;
}
