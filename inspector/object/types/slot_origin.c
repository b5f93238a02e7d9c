#include "object/types/slot_origin.h"

#include "object/dict.h"
#include "object/string.h"

void slot_tracer_free(struct slot_tracer *tracer)
{
    slot_table_free(&tracer->table);
    address_map_free(&tracer->dunders_by_class);
    arena_free(&tracer->arena);
}

void filled_slot_free(struct filled_slot *filled)
{
    vector_free(&filled->callees);
}

static bool read_dunders(struct slot_tracer *tracer, address_t dict, address_t *values)
{
    struct python *python = tracer->python;
    struct dict_cursor cursor;
    struct dict_entry entry;
    SCOPED_TEXT(name);
    if (!dict_open(python, dict, &cursor))
        return false;
    while (dict_next(&cursor, &entry)) {
        struct object key;
        text_truncate(&name, 0);
        if (!object_open(python, entry.key, &key) ||
            (is_string(key) && !string_append(python, entry.key, &name)))
            return false;
        bool may_be_special =
            text_string(&name)[0] == '_' || text_equals(&name, "next"); /* Python 2 */
        for (size_t i = 0; may_be_special && i < tracer->table.dunders.count; i++) {
            if (text_equals(&name, tracer->table.dunders.items[i].name))
                values[i] = entry.value;
        }
    }
    return !cursor.failed;
}

/* Finds a dunder in the class's own dict, or gives 0. Each dict is read once. */
static bool own_entry(struct slot_tracer *tracer, const struct class *class,
                      const struct dunder *dunder, address_t *value)
{
    address_t *values = address_map_get(&tracer->dunders_by_class, class->address);
    if (!values) {
        values = arena_alloc(&tracer->arena, tracer->table.dunders.count, sizeof *values);
        if (!values || (class->dict && !read_dunders(tracer, class->dict, values)) ||
            !address_map_put(&tracer->dunders_by_class, class->address, values))
            return false;
    }
    *value = values[dunder - tracer->table.dunders.items];
    return true;
}

static bool defines_slot(struct slot_tracer *tracer, const struct class *class,
                         const struct filled_slot *filled, bool *defines)
{
    address_t function = 0;
    *defines = false;
    if (class->type && !slot_read(tracer->python, class->type, filled->slot, &function))
        return false;
    if (function != filled->function)
        return true;
    vector_for_each (dunder, &tracer->table.dunders) {
        address_t value = 0;
        if (dunder->slot == filled->slot && !own_entry(tracer, class, dunder, &value))
            return false;
        *defines |= value != 0;
    }
    return true;
}

/*
 * A class that fills a slot itself has one of its dunders in its dict. A slot without dunders
 * leaves no such trace, and counts as inherited for as long as the base has the same function.
 */
static bool find_origin(struct slot_tracer *tracer, const struct type *type,
                        const class_list *order, struct filled_slot *filled)
{
    /* Nothing is inherited before PyType_Ready(). */
    filled->from = type;
    if (!(type->flags & TYPE_FLAG_READY))
        return true;
    vector_for_each (class, order) {
        bool defines = false;
        if (!defines_slot(tracer, class, filled, &defines))
            return false;
        if (defines) {
            filled->from = class->type;
            return true;
        }
    }
    for (; type->base; type = type->base) {
        address_t function = 0;
        if (!slot_read(tracer->python, type->base, filled->slot, &function))
            return false;
        if (function != filled->function)
            break;
    }
    filled->from = type;
    return true;
}

static bool add_callee(struct slot_tracer *tracer, const class_list *order,
                       const struct dunder *dunder, struct filled_slot *filled)
{
    vector_for_each (class, order) {
        struct slot_callee callee = {.dunder = dunder->name, .owner = class};
        address_t value = 0;
        if (!own_entry(tracer, class, dunder, &value))
            return false;
        filled->serves |= value != 0;
        /* A slot wrapper only leads back to a base's C function. */
        if (value)
            return object_open(tracer->python, value, &callee.method) &&
                   (callee.method.type->kind_id == KIND_SLOT_WRAPPER ||
                    vector_push(&filled->callees, callee));
    }
    return true;
}

/*
 * Objects/typeobject.c: where a class has no __getattr__, the dispatcher of tp_getattro puts a
 * simpler one in its own place, which is in no table.
 */
static bool is_simpler_dispatcher(struct python *python, const struct filled_slot *filled)
{
    return filled->slot->heap_offset == python->layout->type.getattro.offset &&
           filled->callees.count && !type_is_from_c(python, filled->from) &&
           filled->callees.items[0].method.type->kind_id != KIND_METHOD_DESCRIPTOR;
}

bool slot_trace(struct slot_tracer *tracer, const struct type *type, const class_list *order,
                struct filled_slot *filled)
{
    if (!find_origin(tracer, type, order, filled))
        return false;
    filled->serves = !(type->flags & TYPE_FLAG_READY);
    vector_for_each (dunder, &tracer->table.dunders) {
        if (dunder->slot != filled->slot)
            continue;
        filled->dispatches |= dunder->dispatcher == filled->function;
        if (!add_callee(tracer, order, dunder, filled))
            return false;
    }
    filled->dispatches |= is_simpler_dispatcher(tracer->python, filled);
    if (!filled->dispatches)
        filled->callees.count = 0;
    return true;
}

static bool unwrap(struct python *python, struct object *method)
{
    const struct layout *layout = python->layout;
    enum kind_id kind = method->type->kind_id;
    struct field inner = kind == KIND_STATIC_METHOD  ? layout->static_method.callable
                         : kind == KIND_CLASS_METHOD ? layout->class_method.callable
                         : kind == KIND_METHOD       ? layout->method.function
                                                     : (struct field){0};
    return !inner.present || object_open_field(python, method->address, inner, method);
}

bool callee_source(struct python *python, struct object method, struct text *file, int *line)
{
    const struct layout *layout = python->layout;
    address_t code = 0;
    uint64_t first_line = 0;
    if (!unwrap(python, &method))
        return false;
    if (method.type->kind_id != KIND_FUNCTION)
        return true;
    if (!read_field(python, method.address, layout->function.code, &code) ||
        !read_field(python, code, layout->code.first_line, &first_line))
        return false;
    *line = (int)first_line;
    return string_append_field(python, code, layout->code.file, file);
}
