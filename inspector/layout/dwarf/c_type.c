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
                debug_file_sections(die.file)->path);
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
        type->size = debug_file_sections(type->inner.die.file)->pointer_size;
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
struct speller {
    struct text *left;
    struct text right;
    unsigned *steps;
    unsigned parameters;
};

static bool spell_whole(struct die die, struct text *spelling, unsigned *steps);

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

static void spell_name(struct text *left, const struct entry *entry)
{
    if (entry->tag == DW_TAG_structure_type || entry->tag == DW_TAG_class_type)
        append_word(left, "struct");
    else if (entry->tag == DW_TAG_union_type)
        append_word(left, "union");
    else if (entry->tag == DW_TAG_enumeration_type)
        append_word(left, "enum");
    append_word(left, entry->name[0] ? usual_name(entry->name) : "{...}");
}

static enum step spell_dimension(void *right, const struct entry *subrange)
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

static enum step spell_parameter(void *context, const struct entry *parameter)
{
    struct speller *speller = context;
    bool is_first = speller->parameters++ == 0;
    text_append(&speller->right, is_first ? "" : ", ");
    if (parameter->tag == DW_TAG_formal_parameter)
        return spell_whole(parameter->type, &speller->right, speller->steps) ? STEP_ON
                                                                             : STEP_FAILED;
    text_append(&speller->right, is_first ? "" : "...");
    return STEP_ON;
}

static bool spell_parameters(struct speller *speller, const struct entry *function)
{
    speller->parameters = 0;
    text_append_char(&speller->right, '(');
    if (!die_visit_children(function->die, tag_is_parameter, spell_parameter, speller))
        return false;
    text_append(&speller->right, speller->parameters ? ")" : "void)");
    return true;
}

static bool spell(struct speller *speller, struct die die);

static bool spell_pointer(struct speller *speller, const struct entry *pointer,
                          const struct entry *pointee)
{
    bool binds_less = pointee->tag == DW_TAG_array_type || pointee->tag == DW_TAG_subroutine_type;
    text_append(&speller->right, binds_less ? ")" : "");
    if (!spell(speller, pointer->type))
        return false;
    append_word(speller->left, binds_less ? "(" : "");
    text_append(speller->left, pointer->tag == DW_TAG_reference_type ? "&" : "*");
    return true;
}

static bool spell_qualified(struct speller *speller, const struct entry *qualified,
                            const struct entry *inner)
{
    const char *qualifier = qualifier_of(qualified->tag);
    /* gcc qualifies an array as well as its elements. */
    if (!tag_is_pointer(inner->tag) && inner->tag != DW_TAG_array_type)
        append_word(speller->left, qualifier);
    if (!spell(speller, qualified->type))
        return false;
    if (tag_is_pointer(inner->tag))
        append_word(speller->left, qualifier);
    return true;
}

static bool spell(struct speller *speller, struct die die)
{
    struct entry entry;
    struct entry inner;
    if (die.file && ++*speller->steps > MAX_STEPS)
        return fail_endless(die);
    if (!read_type(die, &entry))
        return false;
    if (tag_is_pointer(entry.tag))
        return read_type(entry.type, &inner) && spell_pointer(speller, &entry, &inner);
    if (qualifier_of(entry.tag))
        return read_type(entry.type, &inner) && spell_qualified(speller, &entry, &inner);
    if (entry.tag == DW_TAG_array_type)
        return die_visit_children(entry.die, tag_is_subrange, spell_dimension, &speller->right) &&
               spell(speller, entry.type);
    if (entry.tag == DW_TAG_subroutine_type)
        return spell_parameters(speller, &entry) && spell(speller, entry.type);
    spell_name(speller->left, &entry);
    return true;
}

static bool spell_whole(struct die die, struct text *spelling, unsigned *steps)
{
    struct speller speller = {.left = spelling, .steps = steps};
    bool is_spelled = spell(&speller, die) && text_check(&speller.right);
    text_append(spelling, text_string(&speller.right));
    text_free(&speller.right);
    return is_spelled && text_check(spelling);
}

bool c_type_spell(struct die die, struct text *spelling)
{
    unsigned steps = 0;
    return spell_whole(die, spelling, &steps);
}
