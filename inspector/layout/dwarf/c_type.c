/* Classifies DWARF types, and formats them in C syntax. */
#include "layout/dwarf/c_type.h"

#include "base/error.h"

#include <string.h>

enum {
    MAX_STEPS = 1024, /* entries read for one type; damaged ones may form a loop */
    MAX_DEPTH = 64,
};

static bool fail_endless(struct die die)
{
    return fail(ERROR_CORRUPT, "a type in the DWARF of %s never ends; get a fresh copy of the file",
                dwarf_file_sections(die.file)->path);
}

static const char *qualifier_of(unsigned tag)
{
    switch (tag) {
    case DW_TAG_const_type:
        return "const";
    case DW_TAG_volatile_type:
        return "volatile";
    case DW_TAG_restrict_type:
        return "restrict";
    case DW_TAG_atomic_type:
        return "_Atomic";
    default:
        return NULL;
    }
}

static bool tag_is_pointer(unsigned tag)
{
    return tag == DW_TAG_pointer_type || tag == DW_TAG_reference_type ||
           tag == DW_TAG_rvalue_reference_type || tag == DW_TAG_ptr_to_member_type;
}

static bool tag_is_subrange(unsigned tag)
{
    return tag == DW_TAG_subrange_type;
}

static bool read_type(struct die die, struct entry *entry)
{
    *entry = (struct entry){.name = "void"};
    return !die.file || (die_read(die, entry) && (!entry->is_stub || die_read(entry->type, entry)));
}

static bool strip_naming(struct die die, struct entry *entry, const char **name)
{
    *name = NULL;
    for (unsigned depth = 0; read_type(die, entry); depth++) {
        if (!*name && !qualifier_of(entry->tag))
            *name = entry->name;
        if (entry->tag != DW_TAG_typedef && !qualifier_of(entry->tag))
            return true;
        if (depth == MAX_DEPTH)
            return fail_endless(die);
        die = entry->type;
    }
    return false;
}

bool c_type_strip(struct die die, struct entry *entry)
{
    const char *name = NULL;
    return strip_naming(die, entry, &name);
}

static enum step take_first_member(void *first, const struct entry *member)
{
    if (member->is_declaration)
        return STEP_ON;
    *(struct entry *)first = *member;
    return STEP_DONE;
}

bool c_type_is_object(const struct entry *definition, bool *is_object)
{
    struct entry outer = *definition;
    for (unsigned depth = 0; depth < MAX_DEPTH; depth++) {
        *is_object = tag_is_struct(outer.tag) && strcmp(outer.name, "_object") == 0;
        if (*is_object || !tag_is_struct(outer.tag) || outer.tag == DW_TAG_union_type)
            return true;
        struct entry first = {.name = ""};
        if (!die_visit_children(outer.die, tag_is_member, take_first_member, &first))
            return false;
        /* Python 2's PyObject_HEAD spells the header's fields out in each struct. */
        *is_object = strcmp(first.name, "ob_refcnt") == 0 || strcmp(first.name, "_ob_next") == 0;
        if (*is_object || first.bit_position)
            return true;
        if (!c_type_strip(first.type, &outer))
            return false;
    }
    return fail_endless(definition->die);
}

static bool is_plain_char(const struct entry *entry)
{
    return entry->tag == DW_TAG_base_type && strcmp(entry->name, "char") == 0;
}

static bool classify_pointer(struct c_type *type)
{
    struct entry pointee;
    bool is_object = false;
    if (!c_type_strip(type->inner.type, &pointee) || !c_type_is_object(&pointee, &is_object))
        return false;
    if (!type->size)
        type->size = dwarf_file_sections(type->inner.die.file)->pointer_size;
    if (!is_object && tag_is_struct(pointee.tag) && pointee.is_declaration)
        type->undefined = pointee.name;
    type->holds = is_object                               ? C_OBJECT
                  : is_plain_char(&pointee)               ? C_STRING
                  : pointee.tag == DW_TAG_subroutine_type ? C_FUNCTION
                                                          : C_POINTER;
    return true;
}

static bool classify_number(struct c_type *type)
{
    struct entry base = type->inner;
    if (base.tag == DW_TAG_enumeration_type && base.type.file && !c_type_strip(base.type, &base))
        return false;
    if (is_plain_char(&base))
        type->holds = C_CHAR;
    else if (base.encoding == DW_ATE_float || base.encoding == DW_ATE_complex_float)
        type->holds = C_FLOAT;
    else if (base.encoding == DW_ATE_signed || base.encoding == DW_ATE_signed_char)
        type->holds = C_SIGNED;
    else
        type->holds = C_UNSIGNED;
    return true;
}

static uint64_t multiply_saturating(uint64_t a, uint64_t b)
{
    return b && a > UINT64_MAX / b ? UINT64_MAX : a * b;
}

static enum step multiply_count(void *count, const struct entry *subrange)
{
    *(uint64_t *)count = multiply_saturating(*(uint64_t *)count, subrange->count);
    return STEP_ON;
}

bool c_type_describe(struct die die, struct c_type *type)
{
    *type = (struct c_type){.holds = C_STRUCT};
    uint64_t count = 1;
    unsigned depth = 0;
    for (;; depth++, die = type->inner.type) {
        if (!strip_naming(die, &type->inner, &type->name))
            return false;
        if (type->inner.tag != DW_TAG_array_type)
            break;
        if (depth == MAX_DEPTH)
            return fail_endless(die);
        if (!die_visit_children(type->inner.die, tag_is_subrange, multiply_count, &count))
            return false;
    }
    type->size = type->inner.byte_size;
    if (tag_is_pointer(type->inner.tag) ? !classify_pointer(type)
                                        : !tag_is_struct(type->inner.tag) && !classify_number(type))
        return false;
    type->element_size = depth ? type->size : 0;
    type->size = multiply_saturating(type->size, count);
    return true;
}

/* C writes a type around the place of the name, so each has a left part and a right part. */
struct type_formatter {
    struct text *left;
    struct text right;
    unsigned *steps;
    unsigned parameters;
};

static bool format_whole(struct die die, struct text *out, unsigned *steps);

static void append_word(struct text *text, const char *word)
{
    if (text->length && !strchr(" *&(", text->bytes[text->length - 1]))
        text_append_char(text, ' ');
    text_append(text, word);
}

/* gcc says "long unsigned int" where clang says "unsigned long". */
static const char *usual_name(const char *name)
{
    static const char *const names[][2] = {
        {"short int", "short"},
        {"short unsigned int", "unsigned short"},
        {"long int", "long"},
        {"long unsigned int", "unsigned long"},
        {"long long int", "long long"},
        {"long long unsigned int", "unsigned long long"},
        {"__int128 unsigned", "unsigned __int128"},
    };
    for (size_t index = 0; index < COUNT_OF(names); index++)
        if (strcmp(name, names[index][0]) == 0)
            return names[index][1];
    return name;
}

static void format_name(struct text *left, const struct entry *entry)
{
    if (entry->tag == DW_TAG_structure_type || entry->tag == DW_TAG_class_type)
        append_word(left, "struct");
    else if (entry->tag == DW_TAG_union_type)
        append_word(left, "union");
    else if (entry->tag == DW_TAG_enumeration_type)
        append_word(left, "enum");
    append_word(left, entry->name[0] ? usual_name(entry->name) : "{...}");
}

static enum step format_dimension(void *right, const struct entry *subrange)
{
    if (subrange->has_count)
        text_printf(right, "[%" PRIu64 "]", subrange->count);
    else
        text_append(right, "[]");
    return STEP_ON;
}

static bool tag_is_parameter(unsigned tag)
{
    return tag == DW_TAG_formal_parameter || tag == DW_TAG_unspecified_parameters;
}

static enum step format_parameter(void *context, const struct entry *parameter)
{
    struct type_formatter *formatter = context;
    bool is_first = formatter->parameters++ == 0;
    text_append(&formatter->right, is_first ? "" : ", ");
    if (parameter->tag == DW_TAG_formal_parameter)
        return format_whole(parameter->type, &formatter->right, formatter->steps) ? STEP_ON
                                                                                  : STEP_FAILED;
    text_append(&formatter->right, is_first ? "" : "...");
    return STEP_ON;
}

static bool format_parameters(struct type_formatter *formatter, const struct entry *function)
{
    formatter->parameters = 0;
    text_append_char(&formatter->right, '(');
    if (!die_visit_children(function->die, tag_is_parameter, format_parameter, formatter))
        return false;
    text_append(&formatter->right, formatter->parameters ? ")" : "void)");
    return true;
}

static bool format_type(struct type_formatter *formatter, struct die die);

static bool format_pointer(struct type_formatter *formatter, const struct entry *pointer,
                           const struct entry *pointee)
{
    bool binds_less = pointee->tag == DW_TAG_array_type || pointee->tag == DW_TAG_subroutine_type;
    text_append(&formatter->right, binds_less ? ")" : "");
    if (!format_type(formatter, pointer->type))
        return false;
    append_word(formatter->left, binds_less ? "(" : "");
    text_append(formatter->left, pointer->tag == DW_TAG_reference_type ? "&" : "*");
    return true;
}

static bool format_qualified(struct type_formatter *formatter, const struct entry *qualified,
                             const struct entry *inner)
{
    const char *qualifier = qualifier_of(qualified->tag);
    /* gcc qualifies an array as well as its elements. */
    if (!tag_is_pointer(inner->tag) && inner->tag != DW_TAG_array_type)
        append_word(formatter->left, qualifier);
    if (!format_type(formatter, qualified->type))
        return false;
    if (tag_is_pointer(inner->tag))
        append_word(formatter->left, qualifier);
    return true;
}

static bool format_type(struct type_formatter *formatter, struct die die)
{
    struct entry entry;
    struct entry inner;
    if (die.file && ++*formatter->steps > MAX_STEPS)
        return fail_endless(die);
    if (!read_type(die, &entry))
        return false;
    if (tag_is_pointer(entry.tag))
        return read_type(entry.type, &inner) && format_pointer(formatter, &entry, &inner);
    if (qualifier_of(entry.tag))
        return read_type(entry.type, &inner) && format_qualified(formatter, &entry, &inner);
    if (entry.tag == DW_TAG_array_type)
        return die_visit_children(entry.die, tag_is_subrange, format_dimension,
                                  &formatter->right) &&
               format_type(formatter, entry.type);
    if (entry.tag == DW_TAG_subroutine_type)
        return format_parameters(formatter, &entry) && format_type(formatter, entry.type);
    format_name(formatter->left, &entry);
    return true;
}

static bool format_whole(struct die die, struct text *out, unsigned *steps)
{
    struct type_formatter formatter = {.left = out, .steps = steps};
    bool is_formatted = format_type(&formatter, die) && text_check(&formatter.right);
    text_append(out, text_string(&formatter.right));
    text_free(&formatter.right);
    return is_formatted && text_check(out);
}

bool c_type_format(struct die die, struct text *out)
{
    unsigned steps = 0;
    return format_whole(die, out, &steps);
}
