#include "runtime/stdlib_values.h"

#include "object/instance.h"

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
    return !object ||
           (object_open(python, object, &opened) && instance_find(python, opened, name, value));
}
