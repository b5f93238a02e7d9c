#include "runtime/state_references.h"

#include "object/identifier.h"

/* Include/cpython/pystate.h and Include/internal/pycore_interp_structs.h: the inner structs whose
 * object pointers are all references, and the pointers that are borrowed. */
static const char *const owning_structs[] = {"exc_state", "imports", "codecs",
                                             "warnings",  "atexit",  "gc"};
static const char *const borrowed_pointers[] = {"frame", "pyexitmodule", "trash_delete_later",
                                                "delete_later"};

/* Modules/atexitmodule.c from 3.10 to 3.13: each entry is NULL, or points to these three. */
static bool visit_exit_callbacks(struct python *python, address_t state,
                                 const struct c_struct *declaration, struct child_visitor *visitor)
{
    static const char *const names[] = {"atexit function", "atexit arguments", "atexit keywords"};
    struct c_member array;
    struct c_member count;
    address_t entries = 0;
    uint64_t length = 0;
    if (!declaration ||
        struct_follow(declaration, "callbacks", strlen("callbacks"), &array) != PATH_FOUND ||
        struct_follow(declaration, "ncallbacks", strlen("ncallbacks"), &count) != PATH_FOUND)
        return true;
    if (!read_word(python, state + array.offset, &entries) ||
        !read_field(python, state, (struct field){.offset = count.offset, .size = count.size},
                    &length) ||
        !read_bytes(python, entries, length * WORD))
        return false;
    for (uint64_t i = 0; i < length; i++) {
        address_t entry = 0;
        if (!read_word(python, entries + i * WORD, &entry))
            return false;
        for (size_t part = 0; entry && part < COUNT_OF(names); part++) {
            struct child child = {.via = VIA_FIELD, .name = names[part]};
            if (!children_visit_word(python, entry + part * WORD, child, visitor))
                return false;
        }
    }
    return true;
}

static bool visit_struct(struct python *python, address_t base, const char *name,
                         const struct c_struct *declaration, struct child_visitor *visitor)
{
    if (strcmp(name, "atexit") == 0 && !visit_exit_callbacks(python, base, declaration, visitor))
        return false;
    for (size_t i = 0; declaration && i < declaration->member_count; i++) {
        const struct c_member *member = &declaration->members[i];
        struct child child = {.via = VIA_FIELD, .name = member->name};
        address_t location = base + member->offset;
        if (member->element_size ||
            is_listed_name(member->name, borrowed_pointers, COUNT_OF(borrowed_pointers)))
            continue;
        /* The collector and atexit both have a field of this name. */
        if (strcmp(member->name, "callbacks") == 0 &&
            !(child.name = arena_printf(&python->arena, "%s callbacks", name)))
            return false;
        if (member->holds == C_OBJECT
                ? !children_visit_word(python, location, child, visitor)
                : is_listed_name(member->name, owning_structs, COUNT_OF(owning_structs)) &&
                      !visit_struct(python, location, member->name, member->nested, visitor))
            return false;
    }
    return true;
}

bool thread_state_visit_references(struct python *python, address_t state,
                                   struct child_visitor *visitor)
{
    const struct layout *layout = python->layout;
    return visit_struct(python, state, "", layout->thread_state.shape.declaration, visitor) &&
           visit_struct(python, state, "", layout->whole_thread_state.shape.declaration, visitor);
}

bool interpreter_visit_references(struct python *python, address_t interpreter,
                                  struct child_visitor *visitor)
{
    return visit_struct(python, interpreter, "",
                        python->layout->interpreter_state.shape.declaration, visitor);
}
