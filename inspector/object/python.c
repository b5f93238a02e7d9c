#include "object/python.h"

bool python_export(struct python *python, const char *name, address_t *address)
{
    return target_find_export(python->target, python->layout->interpreter, name, address);
}

void python_destroy(struct python *python)
{
    if (!python)
        return;
    address_map_free(&python->types);
    address_map_free(&python->codes);
    address_map_free(&python->missing_names);
    arena_free(&python->arena);
    free(python);
}
