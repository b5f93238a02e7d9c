#include "runtime/waits/peek.h"

#include "object/frames/variables.h"
#include "object/integer.h"
#include "object/string.h"
#include "runtime/stdlib_values.h"

#include <stdio.h>

enum {
    MAX_USED_NAMES = 1 << 12
};

address_t peek_attribute(struct python *python, address_t object, const char *name)
{
    address_t value = 0;
    return stdlib_attribute(python, object, name, &value) ? value : 0;
}

address_t peek_private(struct python *python, address_t object, const char *class, const char *name)
{
    char spelling[64];
    if (python->features.python2)
        snprintf(spelling, sizeof spelling, "_%s__%s", class, name);
    else
        snprintf(spelling, sizeof spelling, "_%s", name);
    return peek_attribute(python, object, spelling);
}

address_t peek_variable(struct python *python, const struct frame *frame, const char *name)
{
    struct variable variable;
    return variables_find(python, frame, name, &variable) ? variable.value : 0;
}

int64_t peek_integer(struct python *python, address_t integer)
{
    int64_t value = 0;
    return integer && integer != python->none && integer_read(python, integer, &value) ? value : 0;
}

bool peek_is_text(struct python *python, address_t string, const char *text)
{
    bool is_equal = false;
    return string && string_equals(python, string, text, strlen(text), &is_equal) && is_equal;
}

const char *peek_text(struct python *python, address_t string, struct arena *arena)
{
    SCOPED_TEXT(text);
    return string && string_append(python, string, &text) ? text_keep(&text, arena) : NULL;
}

address_t peek_referent(struct python *python, address_t object)
{
    if (!is_exactly(python, object, KIND_WEAK_REFERENCE))
        return object;
    address_t referent = peek_field(python, object, python->layout->weak_reference.referent);
    return referent == python->none ? 0 : referent;
}

const struct type *peek_type(struct python *python, address_t object)
{
    struct object opened;
    return object && object_open(python, object, &opened) ? opened.type : NULL;
}

bool peek_is_function(struct python *python, const struct frame *frame, const char *name)
{
    return peek_is_text(python, peek_field(python, frame->code, python->layout->code.name), name);
}

bool peek_is_in_module(struct python *python, const struct frame *frame, const char *name)
{
    return peek_is_text(python, peek_item(python, frame->globals, "__name__"), name);
}

struct name_run peek_used_names(struct python *python, address_t code)
{
    const struct layout *layout = python->layout;
    address_t names = peek_field(python, code, layout->code.other_names);
    if (!is_exactly(python, names, KIND_TUPLE))
        return (struct name_run){0};
    uint64_t count = peek_field(python, names, layout->var_object.size);
    return (struct name_run){names + layout->tuple.items.offset,
                             (uint32_t)min_u64(count, MAX_USED_NAMES)};
}

bool peek_has_name(struct python *python, struct name_run names, const char *name)
{
    for (uint64_t i = 0; i < names.count; i++) {
        if (peek_is_text(python, peek_word(python, names.items + i * WORD), name))
            return true;
    }
    return false;
}

struct collection {
    address_list *elements;
    size_t end;
};

static bool collect(struct child_visitor *visitor, const struct child *child)
{
    const struct collection *collection = visitor->context;
    if (child->via != VIA_INDEX && child->via != VIA_ELEMENT && child->via != VIA_KEY)
        return true;
    return collection->elements->count < collection->end &&
           vector_push(collection->elements, child->via == VIA_KEY ? child->key : child->object);
}

void peek_elements(struct python *python, address_t container, size_t most, address_list *elements)
{
    struct object object;
    struct collection collection = {elements, elements->count + most};
    if (container && object_open(python, container, &object))
        object_visit_children(python, object,
                              &(struct child_visitor){.visit = collect, .context = &collection});
}

/* Lib/contextlib.py: each entry is a pair that ends with a bound __exit__ or another callback. */
void peek_stacked_exits(struct python *python, address_t stack, size_t most, address_list *exits)
{
    CLEANUP(vector_free) address_list entries = {0};
    CLEANUP(vector_free) address_list parts = {0};
    peek_elements(python, peek_attribute(python, stack, "_exit_callbacks"), most, &entries);
    vector_for_each (entry, &entries) {
        parts.count = 0;
        peek_elements(python, *entry, 2, &parts);
        if (parts.count == 2 && !vector_push(exits, parts.items[1]))
            return;
    }
}
