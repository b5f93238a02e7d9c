/* Checks the layout against the sizes and the members of the built-in types. */
#include "object/member.h"
#include "object/proof/landmark.h"
#include "object/proof/steps.h"
#include "object/types/struct_fit.h"

/* Checks the fields of a type against the members of `type`. All later steps depend on them. */
static bool prove_type_fields(struct python *python, const struct type *type)
{
    const struct layout *layout = python->layout;
    const struct {
        const char *name;
        struct field field;
    } pairs[] = {
        {"__basicsize__", layout->type.basicsize},
        {"__itemsize__", layout->type.itemsize},
        {"__flags__", layout->type.flags},
        {"__weakrefoffset__", layout->type.weaklistoffset},
        {"__base__", layout->type.base},
        {"__dictoffset__", layout->type.dictoffset},
    };
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        size_t index = 0;
        while (index < type->member_count && strcmp(type->members[index].name, pairs[i].name) != 0)
            index++;
        if (index == type->member_count || type->members[index].offset != pairs[i].field.offset)
            return fail(ERROR_UNSUPPORTED, "type.%s is not at offset %u", pairs[i].name,
                        pairs[i].field.offset);
    }
    return type->dictoffset == layout->type.dict.offset ||
           fail(ERROR_UNSUPPORTED, "tp_dict is not at offset %u", layout->type.dict.offset);
}

/*
 * The MRO of `type` starts with itself, and its bases with its base. Only a running Python has
 * these tuples, and a truncated core loses them before it loses the types.
 */
static bool prove_mro_and_bases(struct python *python, const struct type *type)
{
    const struct layout *layout = python->layout;
    address_t mro = view_get(type->view, layout->type.mro);
    address_t bases = view_get(type->view, layout->type.bases);
    address_t first = 0;
    address_t base = 0;
    if (!mro || !bases)
        return true;
    if (!read_field(python, mro, layout->tuple.items, &first) ||
        !read_field(python, bases, layout->tuple.items, &base))
        return read_was_unsaved(python);
    return (first == type->address && type->base && base == type->base->address) ||
           fail(ERROR_UNSUPPORTED, "tp_mro and tp_bases do not lead back to their type");
}

/* Checks that an essential type got its kind, which requires that it fits the kind's struct. */
static bool prove_basic_type(struct python *python, const char *export)
{
    address_t address = 0;
    const struct type *type =
        python_export(python, export, &address) ? type_at(python, address) : NULL;
    if (!type)
        return false;
    if (type->kind_type != type || !struct_fits_type(python->layout, type->declaration, type))
        return fail(ERROR_UNSUPPORTED,
                    "its struct for '%s' does not have that type's %" PRIu64 " bytes and members",
                    type->c_name, type->basicsize);
    return address != python->type_type ||
           (prove_type_fields(python, type) && prove_mro_and_bases(python, type));
}

bool prove_objects(struct python *python)
{
    static const char *const exports[] = {
        "PyType_Type",   "PyBaseObject_Type",  "PyDict_Type",  "PyTuple_Type",
        "PyList_Type",   "PyLong_Type",        "PyFloat_Type", "PyUnicode_Type",
        "PyModule_Type", "PyFunction_Type",    "PyCode_Type",  "PyFrame_Type",
        "PyGen_Type",    "PyMemberDescr_Type",
    };
    address_t metatype = 0;
    if (!read_field(python, python->type_type, python->layout->object.type, &metatype))
        return false;
    if (metatype != python->type_type)
        return fail(ERROR_UNSUPPORTED, "ob_type is not at offset %u",
                    python->layout->object.type.offset);
    for (size_t i = 0; i < COUNT_OF(exports); i++) {
        if (!prove_basic_type(python, exports[i]))
            return false;
    }
    return true;
}
