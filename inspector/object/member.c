#include "object/member.h"

#include "object/text/quote.h"
#include "object/text/real.h"

static const struct {
    const char *c_type;
    enum c_class holds;
    uint32_t size;
    const char *python_type;
    const char *python2_type;
} codes[] = {
    [MEMBER_SHORT] = {"short", C_SIGNED, 2, "int", "int"},
    [MEMBER_INT] = {"int", C_SIGNED, 4, "int", "int"},
    [MEMBER_LONG] = {"long", C_SIGNED, 8, "int", "int"},
    [MEMBER_FLOAT] = {"float", C_FLOAT, 4, "float", "float"},
    [MEMBER_DOUBLE] = {"double", C_FLOAT, 8, "float", "float"},
    [MEMBER_STRING] = {"char *", C_STRING, WORD, "str", "str"},
    [MEMBER_OBJECT] = {"PyObject *", C_OBJECT, WORD, NULL, NULL},
    [MEMBER_CHAR] = {"char", C_CHAR, 1, "str", "str"},
    [MEMBER_BYTE] = {"signed char", C_SIGNED, 1, "int", "int"},
    [MEMBER_UNSIGNED_BYTE] = {"unsigned char", C_UNSIGNED, 1, "int", "long"},
    [MEMBER_UNSIGNED_SHORT] = {"unsigned short", C_UNSIGNED, 2, "int", "long"},
    [MEMBER_UNSIGNED_INT] = {"unsigned int", C_UNSIGNED, 4, "int", "long"},
    [MEMBER_UNSIGNED_LONG] = {"unsigned long", C_UNSIGNED, 8, "int", "long"},
    [MEMBER_STRING_IN_PLACE] = {"char []", C_CHAR, 1, "str", "str"},
    [MEMBER_BOOL] = {"char", C_UNSIGNED, 1, "bool", "bool"},
    [MEMBER_OBJECT_OR_UNSET] = {"PyObject *", C_OBJECT, WORD, NULL, NULL},
    [MEMBER_LONG_LONG] = {"long long", C_SIGNED, 8, "int", "long"},
    [MEMBER_UNSIGNED_LONG_LONG] = {"unsigned long long", C_UNSIGNED, 8, "int", "long"},
    [MEMBER_SSIZE] = {"Py_ssize_t", C_SIGNED, 8, "int", "int"},
};

struct c_member member_as_c(const struct member *member)
{
    struct c_member field = {.name = member->name, .offset = (uint32_t)member->offset};
    if ((unsigned)member->code < COUNT_OF(codes) && member->offset <= MAX_BASICSIZE) {
        field.type = codes[member->code].c_type;
        field.holds = codes[member->code].holds;
        field.size = codes[member->code].size;
    }
    return field;
}

bool member_read(struct python *python, address_t definition, struct member *member)
{
    const struct layout *layout = python->layout;
    address_t name = 0;
    struct view view;
    *member = (struct member){.definition = definition};
    if (!read_field(python, definition, layout->member_def.name, &name))
        return false;
    if (!name)
        return true;
    if (!read_view(python, definition, layout->member_def.shape, &view))
        return false;
    member->code = (enum member_code)view_get(view, layout->member_def.code);
    member->offset = view_get(view, layout->member_def.offset);
    member->read_only = view_get(view, layout->member_def.flags) & MEMBER_FLAG_READ_ONLY;
    member->name = read_kept_c_string(python, name);
    return member->name != NULL;
}

bool member_read_table(struct python *python, address_t table, member_list *members)
{
    const struct layout *layout = python->layout;
    for (uint64_t i = 0; table && i < MAX_DEFINITIONS; i++) {
        struct member member;
        if (!member_read(python, table + i * layout->member_def.shape.size, &member))
            return false;
        if (!member.name)
            break;
        if (!vector_push(members, member))
            return false;
    }
    return true;
}

static bool append_c_string(struct python *python, address_t address, struct text *repr)
{
    SCOPED_TEXT(string);
    if (!read_c_string(python, address, &string))
        return false;
    quote_utf8(python, text_string(&string), string.length, repr);
    return true;
}

static bool append_c_value(struct python *python, address_t location, const struct member *member,
                           const uint8_t *bytes, struct text *repr)
{
    struct c_member c = member_as_c(member);
    uint64_t number =
        load_field(bytes, (struct field){.size = c.size, .is_signed = c.holds == C_SIGNED});
    if (member->code == MEMBER_STRING)
        return append_c_string(python, number, repr);
    if (member->code == MEMBER_STRING_IN_PLACE)
        return append_c_string(python, location, repr);

    if (member->code == MEMBER_CHAR)
        quote_utf8(python, (const char *)bytes, 1, repr);
    else if (member->code == MEMBER_BOOL)
        text_append(repr, number ? "True" : "False");
    else if (c.holds == C_FLOAT)
        real_append(repr, load_real(bytes, c.size), REAL_WITH_POINT);
    else
        text_printf(repr, c.holds == C_SIGNED ? "%" PRId64 : "%" PRIu64, number);
    return true;
}

bool member_get(struct python *python, address_t instance, const struct member *member,
                struct member_value *value)
{
    *value = (struct member_value){0};
    if (member->code == MEMBER_NONE) {
        value->object = python->none;
        return true;
    }
    struct c_member c = member_as_c(member);
    if (!c.size)
        return fail_at(ERROR_CORRUPT, member->definition,
                       "the member %s has type code %d and offset %" PRId64, member->name,
                       (int)member->code, (int64_t)member->offset);
    address_t location = instance + member->offset;
    const uint8_t *bytes = read_bytes(python, location, c.size);
    if (!bytes)
        return false;

    bool is_null = (c.holds == C_OBJECT || c.holds == C_STRING) && !load_word(bytes);
    if (is_null || c.holds == C_OBJECT) {
        bool reads_as_none = is_null && member->code != MEMBER_OBJECT_OR_UNSET;
        value->object = reads_as_none ? python->none : load_word(bytes);
        return true;
    }

    SCOPED_TEXT(repr);
    if (!append_c_value(python, location, member, bytes, &repr))
        return false;
    value->type_name = python->features.python2 ? codes[member->code].python2_type
                                                : codes[member->code].python_type;
    if (strcmp(value->type_name, "long") == 0)
        text_append_char(&repr, 'L');
    value->repr = text_keep(&repr, &python->arena);
    return value->repr != NULL;
}
