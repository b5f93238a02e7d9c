#include "object/proof/proof.h"

#include "layout/release.h"
#include "object/proof/steps.h"

static bool fail_disproved(const struct python *python)
{
    const struct layout *layout = python->layout;
    const struct error *error = error_last();
    bool is_unsaved = error->code == ERROR_MISSING && target_maps(python->target, error->address);
    if (error->code == ERROR_NO_MEMORY || is_unsaved || !target_check_still_there(python->target))
        return false;
    SCOPED_TEXT(version);
    release_append_version(&version, python->version);
    return fail(ERROR_UNSUPPORTED, "the %s %s does not fit %s, which is Python %s: %s; %s",
                layout->source == LAYOUT_BUILT_IN ? "built-in layout of" : "layout in",
                layout->origin, module_path(layout->interpreter), text_string(&version),
                error->message,
                layout->source == LAYOUT_BUILT_IN
                    ? LAYOUT_REMEDY
                    : "leave out --layout, or save one from this build's debug info");
}

static bool is_all_proved(const struct layout *layout)
{
    struct listed_field listed;
    for (size_t position = 0; layout_next_field(layout, &position, &listed);) {
        if (listed.field.is_unproved)
            return false;
    }
    return true;
}

/* Before 3.7 the way to the main one is through fields that are yet to be found. */
static bool leads_to_interpreter(struct python *python)
{
    return python->runtime || !python->interpreter || is_interpreter(python, python->interpreter) ||
           fail(ERROR_UNSUPPORTED, "its list of interpreters leads to none");
}

bool proof_make(struct python *python)
{
    struct layout *layout = python->layout;
    if (layout->source == LAYOUT_FROM_DWARF ||
        (layout->assumption && layout->assumption->is_settled))
        return python_find_main_interpreter(python);
    if (!layout_assume(layout))
        return false;
    if (!prove_gc_head(python) || !prove_objects(python) || !prove_stated_offsets(python))
        return fail_disproved(python);
    if (!locate_in_runtime(python))
        return false;
    if (layout->runtime.main_interpreter.is_unproved) {
        error_set(ERROR_UNSUPPORTED, 0, "no interpreter can be recognised in _PyRuntime");
        return fail_disproved(python);
    }
    if (!python_find_main_interpreter(python) || !leads_to_interpreter(python))
        return fail_disproved(python);
    if (!locate_in_interpreter(python) || !locate_in_threads(python))
        return false;
    prove_mimalloc(python);
    layout->assumption->is_settled = is_all_proved(layout);
    return target_check_still_there(python->target);
}
