#include "object/proof/proof.h"

#include "layout/release.h"
#include "object/interpreters.h"
#include "object/proof/steps.h"
#include "target/modules/module.h"

static bool fail_disproved(struct python *python)
{
    const struct layout *layout = python->layout;
    const struct error *error = error_last();
    if (error->code == ERROR_NO_MEMORY || !target_check_still_there(python->target))
        return false;
    if (read_was_unsaved(python))
        return fail_at(ERROR_MISSING, error->address,
                       "without its debug info, the layout of %s must be proved, but %s",
                       module_path(layout->interpreter), error->message);
    bool is_from_option = layout->source == LAYOUT_FROM_FILE &&
                          strcmp(layout->origin, target_describe(python->target)->name) != 0;
    SCOPED_TEXT(version);
    release_append_version(&version, python->version);
    return fail(ERROR_UNSUPPORTED, "the %s %s does not fit %s, which is Python %s: %s; %s",
                layout->source == LAYOUT_BUILT_IN ? "built-in layout of" : "layout in",
                layout->origin, module_path(layout->interpreter), text_string(&version),
                error->message,
                is_from_option ? "leave out --layout, or save one from this build's debug info"
                               : LAYOUT_REMEDY);
}

static bool fail_no_interpreter(struct python *python, const char *cause)
{
    const struct target_description *target = target_describe(python->target);
    if (target->truncated)
        return fail(ERROR_MISSING,
                    "%s is truncated, and no interpreter can be recognised in what is left; "
                    "get a complete core, or " LAYOUT_REMEDY,
                    target->name);
    error_set(ERROR_UNSUPPORTED, 0, "%s", cause);
    return fail_disproved(python);
}

/* `type` is its own type, in any layout, once the dynamic loader has filled in the addresses. */
static bool check_relocated(struct python *python)
{
    enum {
        LONGEST_HEADER = 4 * WORD
    };
    const struct layout *layout = python->layout;
    struct view type;
    if (!read_view(python, python->type_type, layout->type.shape, &type) ||
        layout->type.shape.size < LONGEST_HEADER ||
        view_get(type, layout->type.flags) & TYPE_FLAG_READY ||
        memmem(type.bytes, LONGEST_HEADER, &python->type_type, WORD))
        return true;
    address_t metatype = view_get(type, layout->object.type);
    return (metatype && metatype != python->type_type - module_start(layout->interpreter)) ||
           fail(ERROR_NOT_FOUND,
                "the interpreter in %s has not started: the dynamic loader is still running; "
                "try again after Py_Initialize()",
                target_describe(python->target)->name);
}

bool proof_make(struct python *python)
{
    struct layout *layout = python->layout;
    if (!check_relocated(python))
        return false;
    if (layout->source == LAYOUT_FROM_DWARF ||
        (layout->assumption && layout->assumption->is_settled))
        return python_find_main_interpreter(python);
    if (!layout_assume(layout))
        return false;
    if (!prove_gc_head(python) || !prove_objects(python) || !prove_debug_offsets(python))
        return fail_disproved(python);
    if (!locate_in_runtime(python))
        return false;
    if (layout->runtime.main_interpreter.is_unproved)
        return fail_no_interpreter(python, "no interpreter can be recognised in _PyRuntime");
    if (!python_find_main_interpreter(python))
        return fail_disproved(python);
    /* Before 3.7 the main interpreter is reached through fields that are not located yet. */
    if (!python->runtime && python->interpreter && !is_interpreter(python, python->interpreter))
        return fail_no_interpreter(python, "its list of interpreters leads to none");
    if (!locate_in_interpreter(python) || !locate_in_threads(python))
        return false;
    prove_mimalloc(python);
    layout->assumption->is_settled = layout_is_proved(layout);
    return target_check_still_there(python->target);
}
