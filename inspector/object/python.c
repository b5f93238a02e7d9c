#include "object/python.h"

#include "object/dict.h"
#include "object/integer.h"

bool python_export(struct python *python, const char *name, address_t *address)
{
    return target_find_export(python->target, python->layout->interpreter, name, address);
}

bool python_first_interpreter(struct python *python, address_t *interpreter)
{
    const struct layout *layout = python->layout;
    if (python->runtime)
        return read_field(python, python->runtime, layout->runtime.first_interpreter, interpreter);
    address_t head = 0;
    return module_find_symbol(layout->interpreter, "interp_head", &head) &&
           read_word(python, head, interpreter);
}

static bool find_main_interpreter(struct python *python)
{
    const struct layout *layout = python->layout;
    if (layout->runtime.shape.size)
        return python_export(python, "_PyRuntime", &python->runtime) &&
               read_field(python, python->runtime, layout->runtime.main_interpreter,
                          &python->interpreter);

    address_t next = 0;
    if (!python_first_interpreter(python, &next))
        return false;
    for (unsigned count = 0; next && count < MAX_INTERPRETERS; count++) {
        python->interpreter = next;
        if (!read_field(python, next, layout->interpreter_state.next, &next))
            return false;
    }
    return true;
}

static bool find_version(struct python *python)
{
    address_t address = 0;
    uint64_t version = 0;
    if (python_export(python, "Py_Version", &address)) {
        if (!read_word(python, address, &version))
            return false;
    } else {
        address_t sys = 0;
        struct dict_entry entry;
        if (!read_field(python, python->interpreter, python->layout->interpreter_state.sys_dict,
                        &sys) ||
            !dict_find(python, sys, "hexversion", &entry) ||
            !integer_read(python, entry.value, (int64_t *)&version))
            return false;
    }
    python->version = (uint32_t)version;
    return true;
}

struct python *python_create(struct target *target, struct layout *layout)
{
    struct python *python = calloc(1, sizeof *python);
    if (!python) {
        (void)fail_no_memory();
        return NULL;
    }
    python->target = target;
    python->layout = layout;
    python->features = features_of(layout);
    if (python_export(python, "PyType_Type", &python->type_type) &&
        python_export(python, "_Py_NoneStruct", &python->none) && find_main_interpreter(python) &&
        find_version(python))
        return python;
    python_destroy(python);
    return NULL;
}

void python_destroy(struct python *python)
{
    if (!python)
        return;
    address_map_free(&python->types);
    arena_free(&python->arena);
    free(python);
}
