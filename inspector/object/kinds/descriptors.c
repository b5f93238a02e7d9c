/* Describes the built-in descriptors: members, getsets, methods, properties and wrappers. */
#include "object/text/printer.h"

static bool print_descriptor(struct printer *printer, struct object object)
{
    struct python *python = printer->python;
    const struct layout *layout = python->layout;
    enum kind_id kind = object.type->kind_id;
    address_t address = 0;
    /* The structs of all four kinds start with the same fields. */
    if (!read_field(python, object.address, layout->member_descriptor.owner, &address))
        return false;
    const struct type *owner = type_at(python, address);
    return print_format(printer, "<%s '",
                        kind == KIND_MEMBER_DESCRIPTOR   ? "member"
                        : kind == KIND_GETSET_DESCRIPTOR ? "attribute"
                        : kind == KIND_SLOT_WRAPPER      ? "slot wrapper"
                                                         : "method") &&
           owner && print_name(printer, object.address, layout->member_descriptor.name) &&
           print_format(printer, "' of '%s' objects>", owner->c_name);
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

static bool print_wrapper(struct printer *printer, struct object object)
{
    const struct layout *layout = printer->python->layout;
    enum kind_id kind = object.type->kind_id;
    struct field field = kind == KIND_PROPERTY       ? layout->property.get
                         : kind == KIND_CLASS_METHOD ? layout->class_method.callable
                                                     : layout->static_method.callable;
    address_t wrapped = 0;
    if (!read_field(printer->python, object.address, field, &wrapped))
        return false;
    const char *name = type_name(printer->python, object.type);
    if (kind == KIND_PROPERTY && !wrapped)
        return print_opaque(printer, name, object.address);
    return print_format(printer, "<%s(", name) && print_value(printer, wrapped) &&
           print_text(printer, ")>");
}

const struct kind property_kind = {
    .names = {"property"},
    .shape = KIND_SHAPE(property),
    .owns_fields = true,
    .print = print_wrapper,
    .prints_subclasses = true,
};

const struct kind class_method_kind = {
    .names = {"classmethod"},
    .shape = KIND_SHAPE(class_method),
    .owns_fields = true,
    .print = print_wrapper,
    .prints_subclasses = true,
};

const struct kind static_method_kind = {
    .names = {"staticmethod"},
    .shape = KIND_SHAPE(static_method),
    .owns_fields = true,
    .print = print_wrapper,
    .prints_subclasses = true,
};
