/* Describes types, Python 2's classic classes, super, modules and exceptions. */
#include "object/class.h"
#include "object/instance.h"
#include "object/text/printer.h"

/* A static type is a bare PyTypeObject. A heap type ends with the definitions of its slots. */
static bool type_form(struct python *python, struct object object, struct form *form)
{
    const struct layout *layout = python->layout;
    struct view view;
    if (!read_view(python, object.address, layout->type.shape, &view))
        return false;
    if (!(view_get(view, layout->type.flags) & TYPE_FLAG_HEAP)) {
        *form = (struct form){.size = layout->type.shape.size,
                              .declaration = layout->type.shape.declaration};
        return true;
    }
    if (!form_add_items(python, object, form))
        return false;
    form->tail = (struct tail){
        .name = "members",
        .offset = object.type->basicsize,
        .count = form->item_count,
        .element_size = layout->member_def.shape.size,
        .element = layout->member_def.shape.declaration,
    };
    return true;
}

static bool type_blocks(struct python *python, struct object object, struct block_visitor *visitor)
{
    const struct type *type = type_at(python, object.address);
    struct dict_cursor cursor;
    return type && instance_open_shared_keys(python, type, &cursor) &&
           (!cursor.keys || visitor->visit(visitor, cursor.keys, dict_keys_size(&cursor)));
}

/* A static builtin keeps its subclasses in the interpreter, from 3.12. */
static bool visit_subclasses(struct python *python, const struct type *type,
                             struct child_visitor *visitor)
{
    const struct layout *layout = python->layout;
    struct child subclasses = {.via = VIA_FIELD, .name = "tp_subclasses"};
    address_t state = 0;
    if (!python->features.immortal_objects || !(type->flags & TYPE_FLAG_STATIC_BUILTIN))
        return children_visit_word(python, type->address + layout->type.subclasses.offset,
                                   subclasses, visitor);
    return type_state_in(python, type, python->interpreter, &state) &&
           (!state ||
            children_visit_word(python, state + layout->static_type_state.subclasses.offset,
                                subclasses, visitor));
}

static bool type_items(struct python *python, struct object object, struct child_visitor *visitor)
{
    const struct type *type = type_at(python, object.address);
    struct child key = {.via = VIA_FIELD, .name = "ht_cached_keys"};
    struct dict_cursor cursor;
    if (!type || !visit_subclasses(python, type, visitor) ||
        !instance_open_shared_keys(python, type, &cursor))
        return false;
    for (struct dict_entry entry; dict_next(&cursor, &entry); key.index++) {
        key.object = entry.key;
        key.location = entry.location - cursor.value_offset + cursor.key_offset;
        if (!visitor->visit(visitor, &key))
            return false;
    }
    return !cursor.failed;
}

static bool print_type(struct printer *printer, struct object object)
{
    struct python *python = printer->python;
    const struct type *type = type_at(python, object.address);
    if (!type)
        return false;
    const char *name = type_name(python, type);
    bool says_type = python->features.python2 && !(type->flags & TYPE_FLAG_HEAP);
    return print_format(printer, "<%s '%s'>", says_type ? "type" : "class",
                        type->name_has_module ? name : type->c_name);
}

const struct kind type_kind = {
    .names = {"type"},
    .shape = KIND_SHAPE(heap_type),
    .form = type_form,
    .blocks = type_blocks,
    .items = type_items,
    .owns_fields = true,
    /* type_items() visits tp_subclasses, and the specializer's cache borrows its pointers. */
    .borrowed = {"tp_subclasses", "getitem", "init"},
    .getters =
        (const struct kind_getter[]){
            {"__bases__", "tp_bases"},
            {"__mro__", "tp_mro"},
            {"__name__", "ht_name"},
            {"__qualname__", "ht_qualname"},
            {0},
        },
    .print = print_type,
    .prints_subclasses = true,
};

static bool print_classic_class(struct printer *printer, struct object object)
{
    struct class class;
    return class_open(printer->python, object.address, &class) &&
           print_format(printer, "<class %s at " ADDRESS ">", class_name(printer->python, &class),
                        object.address);
}

const struct kind classic_class_kind = {
    .names = {"classobj"},
    .shape = KIND_SHAPE(classic_class),
    .owns_fields = true,
    .borrowed = {"cl_dict"},
    .getters =
        (const struct kind_getter[]){{"__bases__", "cl_bases"}, {"__name__", "cl_name"}, {0}},
    .print = print_classic_class,
};

static bool print_classic_instance(struct printer *printer, struct object object)
{
    struct class class;
    return class_of(printer->python, object, &class) &&
           print_instance(printer, object, class_name(printer->python, &class), NULL);
}

const struct kind classic_instance_kind = {
    .names = {"instance"},
    .shape = KIND_SHAPE(classic_instance),
    .owns_fields = true,
    .borrowed = {"in_dict"},
    .getters = (const struct kind_getter[]){{"__class__", "in_class"}, {0}},
    .print = print_classic_instance,
};

/* Reads tp_name of the class that a field points to. A NULL field leaves `*name` unchanged. */
static bool read_class_name(struct python *python, struct object object, struct field field,
                            const char **name)
{
    address_t address = 0;
    if (!read_field(python, object.address, field, &address))
        return false;
    const struct type *type = address ? type_at(python, address) : NULL;
    if (type)
        *name = type->c_name;
    return type || !address;
}

static bool print_super(struct printer *printer, struct object object)
{
    struct python *python = printer->python;
    const char *class = "NULL";
    const char *self_class = NULL;
    if (!read_class_name(python, object, python->layout->super.class, &class) ||
        !read_class_name(python, object, python->layout->super.self_class, &self_class))
        return false;
    if (!self_class)
        return print_format(printer, "<super: <class '%s'>, NULL>", class);
    return print_format(printer, "<super: <class '%s'>, <%s object>>", class, self_class);
}

const struct kind super_kind = {
    .names = {"super"},
    .shape = KIND_SHAPE(super),
    .print = print_super,
};

static bool print_module(struct printer *printer, struct object object)
{
    struct python *python = printer->python;
    address_t dict = 0;
    struct dict_entry name;
    struct dict_entry file;
    if (!read_field(python, object.address, python->layout->module.dict, &dict) ||
        !dict_find(python, dict, "__name__", &name) || !dict_find(python, dict, "__file__", &file))
        return false;
    if (!name.value)
        return print_opaque(printer, "module", object.address);
    bool has_file = file.value && file.value != python->none;
    return print_text(printer, "<module ") && print_value(printer, name.value) &&
           (!has_file || (print_text(printer, " from ") && print_value(printer, file.value))) &&
           print_text(printer, ">");
}

const struct kind module_kind = {
    .names = {"module"},
    .shape = KIND_SHAPE(module),
    .owns_fields = true,
    .borrowed = {"md_def"},
    .print = print_module,
    .prints_subclasses = true,
};

static bool print_exception(struct printer *printer, struct object object)
{
    struct python *python = printer->python;
    address_t address = 0;
    struct object arguments;
    if (!read_field(python, object.address, python->layout->exception.arguments, &address))
        return false;
    if (!address)
        return print_opaque(printer, type_name(python, object.type), object.address);
    return print_text(printer, type_name(python, object.type)) &&
           object_open_as(python, address, KIND_TUPLE, &arguments) &&
           print_items(printer, arguments, "(", ")");
}

const struct kind exception_kind = {
    .names = {"BaseException", "exceptions.BaseException"},
    .shape = KIND_SHAPE(exception),
    .owns_fields = true,
    .getters =
        (const struct kind_getter[]){
            {"args", "args"},
            {"__traceback__", "traceback"},
            {"__context__", "context"},
            {"__cause__", "cause"},
            {0},
        },
    .print = print_exception,
    .prints_subclasses = true,
};
