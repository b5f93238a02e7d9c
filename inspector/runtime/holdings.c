#include "runtime/holdings.h"

/* Include/cpython/pystate.h and Include/internal/pycore_interp_structs.h: the inner structs whose
 * object pointers are all references, and the pointers that are none. */
static const char *const owning_structs[] = {"exc_state", "imports", "codecs", "warnings",
                                             "atexit",    "gc",      NULL};
static const char *const mere_pointers[] = {"frame", "pyexitmodule", "trash_delete_later",
                                            "delete_later", NULL};

static bool is_listed(const char *const *names, const char *name)
{
    while (*names && strcmp(*names, name) != 0)
        names++;
    return *names != NULL;
}

static bool visit_struct(struct python *python, address_t base, const struct c_struct *declaration,
                         struct child_visitor *visitor)
{
    for (size_t i = 0; declaration && i < declaration->member_count; i++) {
        const struct c_member *member = &declaration->members[i];
        struct child child = {.via = VIA_FIELD, .name = member->name};
        address_t location = base + member->offset;
        if (member->element_size || is_listed(mere_pointers, member->name))
            continue;
        if (member->holds == C_OBJECT
                ? !children_visit_word(python, location, child, visitor)
                : is_listed(owning_structs, member->name) &&
                      !visit_struct(python, location, member->nested, visitor))
            return false;
    }
    return true;
}

bool holdings_visit_thread(struct python *python, address_t state, struct child_visitor *visitor)
{
    const struct layout *layout = python->layout;
    return visit_struct(python, state, layout->thread_state.shape.declaration, visitor) &&
           visit_struct(python, state, layout->whole_thread_state.shape.declaration, visitor);
}

bool holdings_visit_interpreter(struct python *python, address_t interpreter,
                                struct child_visitor *visitor)
{
    return visit_struct(python, interpreter, python->layout->interpreter_state.shape.declaration,
                        visitor);
}
