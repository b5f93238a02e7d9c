#include "object/create.h"

#include "layout/release.h"
#include "object/kinds/table.h"
#include "object/known/table.h"
#include "object/proof/proof.h"

static bool find_exports(struct python *python)
{
    struct layout *layout = python->layout;
    if (!python_export(python, "PyType_Type", &python->type_type) ||
        !python_export(python, "_Py_NoneStruct", &python->none) ||
        (!layout->version &&
         !release_version(python->target, layout->interpreter, &layout->version)))
        return false;
    python->version = layout->version;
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
    python->kinds = kind_table;
    python->known_classes = known_class_table;
    python->features = features_of(layout);
    if (find_exports(python) && proof_make(python))
        return python;
    python_destroy(python);
    return NULL;
}
