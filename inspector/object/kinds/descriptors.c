/* What a class's dict holds to give its instances fields, getters and methods. */
#include "object/text/printer.h"

static bool print_descriptor(struct printer *printer, struct object object)
{
    struct python *python = printer->python;
    const struct layout *layout = python->layout;
    enum kind_id kind = object.type->kind_id;
    address_t address = 0;
    /* All four start alike. */
    if (!read_field(python, object.address, layout->member_descriptor.owner, &address))
        return false;
    const struct type *owner = type_at(python, address);
    text_printf(printer->out, "<%s '",
                kind == KIND_MEMBER_DESCRIPTOR   ? "member"
                : kind == KIND_GETSET_DESCRIPTOR ? "attribute"
                : kind == KIND_SLOT_WRAPPER      ? "slot wrapper"
                                                 : "method");
    if (!owner || !print_name(printer, object.address, layout->member_descriptor.name))
        return false;
    text_printf(printer->out, "' of '%s' objects>", owner->c_name);
    return true;
}

const struct kind member_descriptor_kind = {
    .names = {"member_descriptor"},
    .shape = KIND_SHAPE(member_descriptor),
    .owns_fields = true,
    .print = print_descriptor,
};

const struct kind getset_descriptor_kind = {
    .names = {"getset_descriptor"},
    .shape = KIND_SHAPE(getset_descriptor),
    .owns_fields = true,
    .print = print_descriptor,
};

const struct kind method_descriptor_kind = {
    .names = {"method_descriptor", "classmethod_descriptor"},
    .shape = KIND_SHAPE(method_descriptor),
    .owns_fields = true,
    .print = print_descriptor,
};

const struct kind slot_wrapper_kind = {
    .names = {"wrapper_descriptor"},
    .shape = KIND_SHAPE(slot_wrapper),
    .owns_fields = true,
    .print = print_descriptor,
};

static bool print_wrapper(struct printer *printer, struct object object, struct field wrapped)
{
    text_printf(printer->out, "<%s(", type_name(printer->python, object.type));
    if (!print_field(printer, object.address, wrapped))
        return false;
    text_append(printer->out, ")>");
    return true;
}

static bool print_property(struct printer *printer, struct object object)
{
    address_t getter = 0;
    struct field field = printer->python->layout->property.get;
    if (!read_field(printer->python, object.address, field, &getter))
        return false;
    return getter ? print_wrapper(printer, object, field)
                  : print_opaque(printer, type_name(printer->python, object.type), object.address);
}

const struct kind property_kind = {
    .names = {"property"},
    .shape = KIND_SHAPE(property),
    .owns_fields = true,
    .print = print_property,
    .prints_subclasses = true,
};

static bool print_class_method(struct printer *printer, struct object object)
{
    return print_wrapper(printer, object, printer->python->layout->class_method.callable);
}

const struct kind class_method_kind = {
    .names = {"classmethod"},
    .shape = KIND_SHAPE(class_method),
    .owns_fields = true,
    .print = print_class_method,
    .prints_subclasses = true,
};

static bool print_static_method(struct printer *printer, struct object object)
{
    return print_wrapper(printer, object, printer->python->layout->static_method.callable);
}

const struct kind static_method_kind = {
    .names = {"staticmethod"},
    .shape = KIND_SHAPE(static_method),
    .owns_fields = true,
    .print = print_static_method,
    .prints_subclasses = true,
};
