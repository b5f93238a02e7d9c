#include "heap/holders/reference_name.h"

#include "object/attributes/literal.h"
#include "object/attributes/path.h"
#include "object/class.h"
#include "object/frames/generator.h"
#include "object/string.h"
#include "object/text/repr.h"

#define KEY_BUDGET ((struct repr_budget){.bytes = 400})

bool reference_is_namespace(const struct reference *reference)
{
    const struct child *child = reference->child;
    return reference->kind == REFERENCE_CHILD && child->via == VIA_ATTRIBUTE && child->name &&
           child->name[0] == '_' && strcmp(child->name, "__dict__") == 0;
}

/* Appends the string if it is an identifier. */
static bool append_identifier(struct python *python, address_t string, struct text *out)
{
    struct object object;
    struct characters characters;
    size_t start = out->length;
    if (object_open(python, string, &object) && is_string(object) &&
        string_characters(python, object, &characters) && characters.length <= KEY_BUDGET.bytes &&
        string_append(python, string, out) && out->length > start &&
        start + identifier_length(text_string(out) + start) == out->length)
        return true;
    text_truncate(out, start);
    return false;
}

/* Appends the key in brackets. Returns false if it has no literal, and so got a placeholder. */
static bool append_key(struct python *python, address_t key, struct text *out)
{
    CLEANUP(repr_free) struct repr repr = {0};
    CLEANUP(arena_free) struct arena arena = {0};
    struct literal literal;
    struct object object;
    struct class class;
    bool is_whole = repr_make(python, key, KEY_BUDGET, &repr) && !repr.is_cut;
    const char *rest = text_string(&repr.text);
    bool is_literal = is_whole && literal_parse(&rest, &arena, &literal) && !*rest;
    if (is_literal)
        text_printf(out, "[%s]", text_string(&repr.text));
    else if (object_open(python, key, &object) && class_of(python, object, &class))
        text_printf(out, "[<%s at " ADDRESS ">]", class_name(python, &class), key);
    else
        text_printf(out, "[<" ADDRESS ">]", key);
    return is_literal;
}

static bool append_attribute(struct python *python, const struct child *child, struct text *out)
{
    text_append_char(out, '.');
    if (child->name)
        text_append(out, child->name);
    if (child->name || append_identifier(python, child->key, out))
        return true;
    text_append(out, "__dict__");
    return append_key(python, child->key, out);
}

static bool append_child(struct python *python, struct object holder, const struct child *child,
                         struct text *out, const char **pattern)
{
    switch (child->via) {
    case VIA_INDEX:
        *pattern = "[*]";
        text_printf(out, "[%" PRIu64 "]", child->index);
        return true;
    case VIA_KEY:
        *pattern = "[*]";
        return append_key(python, child->key, out);
    case VIA_ELEMENT:
        *pattern = "{*}";
        text_append(out, "{<element>}");
        return false;
    case VIA_ATTRIBUTE:
        return append_attribute(python, child, out);
    case VIA_LOCAL:
        if (is_generator(holder))
            text_printf(out, ".%s", generator_attributes(holder).frame);
        else if (holder.type->kind_id == KIND_GREENLET)
            text_append(out, ".gr_frame");
        for (uint32_t level = child->level; level; level--)
            text_append(out, ".f_back");
        text_append(out, ".f_locals");
        return append_key(python, child->key, out);
    case VIA_FIELD:
        text_printf(out, ".<%s>", child->name);
        break;
    }
    return false;
}

static void append_inferred(struct object holder, const struct reference *reference,
                            struct text *out)
{
    address_t word = reference->block_location ? reference->block_location : reference->location;
    if (!reference->is_in_plain_block)
        text_printf(out, ".<+%" PRIu64 ">", word - holder.address);
    if (reference->is_in_plain_block || reference->block_location)
        text_append(out, ".<*>");
}

bool reference_name_make(struct python *python, struct object holder,
                         const struct reference *reference, struct arena *arena,
                         struct reference_name *reference_name)
{
    SCOPED_TEXT(text);
    SCOPED_TEXT(name);
    *reference_name = (struct reference_name){0};
    if (reference->kind == REFERENCE_CHILD) {
        reference_name->is_python =
            append_child(python, holder, reference->child, &text, &reference_name->pattern);
        text_append_char(&name, '.');
        if (reference->child->via == VIA_KEY &&
            append_identifier(python, reference->child->key, &name) &&
            !(reference_name->name = text_keep(&name, arena)))
            return false;
    } else if (reference->kind == REFERENCE_KEY) {
        text_append(&text, "{<key>}");
    } else if (reference->kind == REFERENCE_TYPE) {
        text_append(&text, ".__class__");
        reference_name->is_python = true;
    } else {
        append_inferred(holder, reference, &text);
    }
    reference_name->text = text_keep(&text, arena);
    reference_name->pattern =
        reference_name->pattern ? reference_name->pattern : reference_name->text;
    return reference_name->text != NULL;
}
