/* Describes functions, methods, cells and weak references. */
#include "object/text/printer.h"

static bool print_function(struct printer *printer, struct object object)
{
    return print_text(printer, "<function ") &&
           print_name(printer, object.address, printer->python->layout->function.name) &&
           print_format(printer, " at " ADDRESS ">", object.address);
}

const struct kind function_kind = {
    .names = {"function"},
    .shape = KIND_SHAPE(function),
    .owns_fields = true,
    .getters =
        (const struct kind_getter[]){
            {"__code__", "func_code"},
            {"__defaults__", "func_defaults"},
            {"__kwdefaults__", "func_kwdefaults"},
            {"__name__", "func_name"},
            {"__qualname__", "func_qualname"},
            {0},
        },
    .print = print_function,
};

static bool print_method(struct printer *printer, struct object object)
{
    struct python *python = printer->python;
    const struct layout *layout = python->layout;
    struct object function;
    address_t self = 0;
    if (!object_open_field(python, object.address, layout->method.function, &function) ||
        !read_field(python, object.address, layout->method.self, &self))
        return false;

    text_append(printer->out, self ? "<bound method " : "<unbound method ");
    if (function.type->kind_id == KIND_FUNCTION
            ? !print_name(printer, function.address, layout->function.name)
            : !print_value(printer, function.address))
        return false;
    return (!self || (print_text(printer, " of ") && print_value(printer, self))) &&
           print_text(printer, ">");
}

const struct kind method_kind = {
    .names = {"method", "instancemethod"},
    .shape = KIND_SHAPE(method),
    .owns_fields = true,
    .print = print_method,
};

/* Prints " of int object at 0x…". */
static bool print_bound_to(struct printer *printer, address_t address)
{
    struct object object;
    return object_open(printer->python, address, &object) &&
           print_format(printer, " of %s object at " ADDRESS, object.type->c_name, address);
}

static bool print_c_function(struct printer *printer, struct object object)
{
    struct python *python = printer->python;
    const struct layout *layout = python->layout;
    struct view view;
    struct object self = {0};
    address_t name = 0;
    if (!read_view(python, object.address, layout->c_function.shape, &view) ||
        !read_field(python, view_get(view, layout->c_function.definition), layout->method_def.name,
                    &name))
        return false;
    address_t address = view_get(view, layout->c_function.self);
    if (address && !object_open(python, address, &self))
        return false;

    bool is_method = address && self.type->kind_id != KIND_MODULE;
    return print_text(printer, is_method ? "<built-in method " : "<built-in function ") &&
           read_c_string(python, name, printer->out) &&
           (!is_method || print_bound_to(printer, address)) && print_text(printer, ">");
}

const struct kind c_function_kind = {
    .names = {"builtin_function_or_method"},
    .shape = KIND_SHAPE(c_function),
    .owns_fields = true,
    .print = print_c_function,
    .prints_subclasses = true,
};

static bool print_method_wrapper(struct printer *printer, struct object object)
{
    struct python *python = printer->python;
    const struct layout *layout = python->layout;
    struct object slot;
    address_t self = 0;
    return object_open_field(python, object.address, layout->method_wrapper.slot, &slot) &&
           read_field(python, object.address, layout->method_wrapper.self, &self) &&
           print_text(printer, "<method-wrapper '") &&
           print_name(printer, slot.address, layout->member_descriptor.name) &&
           print_text(printer, "'") && print_bound_to(printer, self) && print_text(printer, ">");
}

const struct kind method_wrapper_kind = {
    .names = {"method-wrapper"},
    .shape = KIND_SHAPE(method_wrapper),
    .owns_fields = true,
    .print = print_method_wrapper,
};

static bool print_cell(struct printer *printer, struct object object)
{
    address_t contents = 0;
    return read_field(printer->python, object.address, printer->python->layout->cell.contents,
                      &contents) &&
           print_format(printer, "<cell at " ADDRESS ": ", object.address) &&
           (contents ? print_inner(printer, object, contents) : print_text(printer, "empty")) &&
           print_text(printer, ">");
}

const struct kind cell_kind = {
    .names = {"cell"},
    .shape = KIND_SHAPE(cell),
    .owns_fields = true,
    .getters = (const struct kind_getter[]){{"cell_contents", "ob_ref"}, {0}},
    .print = print_cell,
};

static bool print_weak_reference(struct printer *printer, struct object object)
{
    struct python *python = printer->python;
    address_t referent = 0;
    if (!read_field(python, object.address, python->layout->weak_reference.referent, &referent))
        return false;
    bool is_proxy = strcasestr(object.type->kind_type->c_name, "proxy") != NULL;
    text_printf(printer->out, "<%s at " ADDRESS "; ", is_proxy ? "weakproxy" : "weakref",
                object.address);
    if (referent == python->none)
        return print_text(printer, "dead>");
    struct object target;
    return object_open(python, referent, &target) &&
           print_format(printer, "to '%s' at " ADDRESS ">", type_name(python, target.type),
                        referent);
}

const struct kind weak_reference_kind = {
    .names = {"weakref.ReferenceType", "weakref.ProxyType", "weakref.CallableProxyType", "weakref",
              "weakproxy", "weakcallableproxy"},
    .shape = KIND_SHAPE(weak_reference),
    .owns_fields = true,
    .borrowed = {"wr_object", "wr_prev", "wr_next"},
    .print = print_weak_reference,
    .prints_subclasses = true,
};
