#include "object/python.h"

#include "layout/release.h"
#include "object/proof/proof.h"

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
    return (module_find_symbol(layout->interpreter, "interp_head", &head) ||
            proof_find_interpreter_head(python, &head)) &&
           read_word(python, head, interpreter);
}

bool python_find_main_interpreter(struct python *python)
{
    const struct layout *layout = python->layout;
    if (python->runtime)
        return read_field(python, python->runtime, layout->runtime.main_interpreter,
                          &python->interpreter);

    address_t next = 0;
    if (!python_first_interpreter(python, &next))
        return false;
    for (unsigned count = 0; next && count < MAX_INTERPRETERS; count++) {
        python->interpreter = next;
        if (!read_field(python, next, layout->interpreter_state.next, &next))
            return false;
    }
    /* A list that loops has no oldest one. */
    if (next)
        python->interpreter = 0;
    return true;
}

static bool find_version(struct python *python)
{
    struct layout *layout = python->layout;
    if (!layout->version && !release_version(python->target, layout->interpreter, &layout->version))
        return false;
    python->version = layout->version;
    return true;
}

static bool find_runtime(struct python *python)
{
    return python_export(python, "_PyRuntime", &python->runtime) ||
           python->version < RUNTIME_STATE_SINCE;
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
        python_export(python, "_Py_NoneStruct", &python->none) && find_version(python) &&
        find_runtime(python) && proof_make(python))
        return python;
    python_destroy(python);
    return NULL;
}

void python_destroy(struct python *python)
{
    if (!python)
        return;
    address_map_free(&python->types);
    address_map_free(&python->lacked_names);
    arena_free(&python->arena);
    free(python);
}
