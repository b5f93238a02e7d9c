#include "object/type_name.h"

#include "object/dict.h"
#include "object/string.h"

#include <unistr.h>

static bool append_heap_type_name(struct python *python, struct type *type, struct text *out)
{
    const struct layout *layout = python->layout;
    struct dict_entry module;
    struct object object;
    if (!dict_find(python, view_get(type->view, layout->type.dict), "__module__", &module))
        return false;
    if (module.value && object_open(python, module.value, &object) && is_string(object)) {
        if (!string_append(python, module.value, out))
            return false;
        if (text_equals(out, python->features.python2 ? "__builtin__" : "builtins"))
            text_truncate(out, 0);
        else
            text_append_char(out, '.');
    }
    type->name_has_module = out->length > 0;
    struct field name =
        layout->heap_type.qualname.present ? layout->heap_type.qualname : layout->heap_type.name;
    return string_append_field(python, type->address, name, out);
}

const char *type_name(struct python *python, const struct type *type)
{
    if (type->name)
        return type->name;
    struct type *cached = address_map_get(&python->types, type->address);
    cached->name = type->c_name; /* set early, for errors about the name's own objects */

    SCOPED_TEXT(name);
    if ((type->flags & TYPE_FLAG_HEAP) && append_heap_type_name(python, cached, &name)) {
        const char *kept = text_keep(&name, &python->arena);
        cached->name = kept ? kept : type->c_name;
    }
    return cached->name;
}

/* Objects/typeobject.c: a class statement points tp_name at the characters of __name__. */
bool type_is_from_c(struct python *python, const struct type *type)
{
    const struct layout *layout = python->layout;
    struct object name;
    struct characters characters;
    if (!(type->flags & TYPE_FLAG_HEAP))
        return true;
    if (!object_open_field(python, type->address, layout->heap_type.name, &name) ||
        !string_characters(python, name, &characters))
        return false;
    /* For a name that is not ASCII, tp_name points at a UTF-8 copy instead. */
    return characters.data != view_get(type->view, layout->type.name) &&
           u8_mbsnlen((const uint8_t *)type->c_name, strlen(type->c_name)) == strlen(type->c_name);
}
