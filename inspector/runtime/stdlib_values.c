#include "runtime/stdlib_values.h"

#include "object/children.h"
#include "object/instance.h"
#include "object/integer.h"

#include <math.h>

bool stdlib_global(struct python *python, address_t interpreter, const char *module,
                   const char *name, address_t *value)
{
    address_t modules = 0;
    struct dict_entry entry;
    return read_field(python, interpreter, python->layout->interpreter_state.modules, &modules) &&
           dict_find(python, modules == python->none ? 0 : modules, module, &entry) &&
           stdlib_attribute(python, entry.value, name, value);
}

bool stdlib_attribute(struct python *python, address_t object, const char *name, address_t *value)
{
    struct object opened;
    *value = 0;
    if (!object)
        return true;
    if (!object_open(python, object, &opened) || !instance_find(python, opened, name, value))
        return false;
    const struct type *type = opened.type;
    for (size_t i = 0; !*value && i < type->reference_count; i++) {
        if (type->references[i].is_attribute && strcmp(type->references[i].name, name) == 0)
            return read_word(python, object + type->references[i].offset, value);
    }
    return true;
}

struct collector {
    struct python *python;
    address_list *items;
};

static bool collect(struct child_visitor *visitor, const struct child *child)
{
    struct collector *collector = visitor->context;
    struct python *python = collector->python;
    struct object item;
    address_t address = child->via == VIA_KEY ? child->key : child->object;
    if (!object_open(python, address, &item) ||
        (item.type->kind_id == KIND_WEAK_REFERENCE &&
         !read_field(python, address, python->layout->weak_reference.referent, &address)))
        return false;
    return address == python->none || vector_push(collector->items, address);
}

/* Opens a container, or the set in a WeakSet. `object->type` is NULL for anything else. */
static bool open_container(struct python *python, address_t container, struct object *object)
{
    address_t data = 0;
    *object = (struct object){0};
    if (!stdlib_attribute(python, container, "data", &data) ||
        (container && !object_open(python, data ? data : container, object)))
        return false;
    if (container && !(object->type->kind->items && object->type->kind->length))
        object->type = NULL;
    return true;
}

bool stdlib_items(struct python *python, address_t container, address_list *items)
{
    struct collector collector = {python, items};
    struct child_visitor visitor = {.visit = collect, .context = &collector};
    struct object object;
    return open_container(python, container, &object) &&
           (!object.type || object.type->kind->items(python, object, &visitor));
}

bool stdlib_has_items(struct python *python, address_t container, bool *has_items)
{
    struct object object;
    uint64_t length = 0;
    bool is_read = open_container(python, container, &object) &&
                   (!object.type || object.type->kind->length(python, object, &length));
    *has_items = length;
    return is_read;
}

bool stdlib_is_time_limit(struct python *python, address_t value, bool *is_limit)
{
    struct object object;
    struct view view;
    int64_t seconds = 0;
    *is_limit = value && value != python->none;
    if (!*is_limit)
        return true;
    if (!object_open(python, value, &object))
        return false;
    if (object.type->kind_id != KIND_REAL) {
        *is_limit = !integer_read(python, value, &seconds) || seconds != -1;
        return true;
    }
    if (!read_view(python, value, python->layout->real.shape, &view))
        return false;
    *is_limit = view_real(view, python->layout->real.value) < INFINITY;
    return true;
}
