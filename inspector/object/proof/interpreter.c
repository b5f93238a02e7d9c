/* Locates the fields of PyInterpreterState (Include/internal/pycore_interp_structs.h). */
#include "object/integer.h"
#include "object/proof/landmark.h"
#include "object/proof/steps.h"
#include "object/string.h"

enum {
    BACK_POINTER_REACH = 16 * WORD,
    GENERATION_SIZE = 3 * WORD,
};

static bool holds_runtime(const struct probe *probe, address_t address)
{
    return peek_word(probe->python, address) == probe->python->runtime;
}

static bool holds_thread(const struct probe *probe, address_t address)
{
    struct python *python = probe->python;
    return peek_field(python, peek_word(python, address),
                      python->layout->thread_state.interpreter) == probe->address;
}

static address_t sys_dict_in(struct python *python, address_t modules)
{
    address_t sys = peek_item(python, modules, "sys");
    return is_exactly(python, sys, KIND_MODULE)
               ? peek_field(python, sys, python->layout->module.dict)
               : 0;
}

static bool holds_modules(const struct probe *probe, address_t address)
{
    return sys_dict_in(probe->python, peek_word(probe->python, address)) != 0;
}

/* The interpreter also keeps a copy of the dict of sys, but no module points to the copy. */
static bool holds_sys_dict(const struct probe *probe, address_t address)
{
    struct python *python = probe->python;
    address_t dict = peek_word(python, address);
    return dict && sys_dict_in(python, peek_item(python, dict, "modules")) == dict;
}

static bool may_hold_dict(const struct probe *probe, address_t address)
{
    struct python *python = probe->python;
    struct object object;
    address_t word = peek_word(python, address);
    if (!word || word == python->none)
        return true;
    return object_open(python, word, &object) ? is_dict(object) : read_was_unsaved(python);
}

static bool holds_error_handlers(const struct probe *probe, address_t address)
{
    return peek_item(probe->python, peek_word(probe->python, address), "xmlcharrefreplace") != 0;
}

static bool holds_warning_action(const struct probe *probe, address_t address)
{
    SCOPED_TEXT(action);
    address_t string = peek_word(probe->python, address);
    return is_exactly(probe->python, string, KIND_STR) &&
           string_append(probe->python, string, &action) && text_equals(&action, "default");
}

static bool holds_isinstance(const struct probe *probe, address_t address)
{
    SCOPED_TEXT(name);
    struct python *python = probe->python;
    const struct layout *layout = python->layout;
    address_t function = peek_word(python, address);
    if (!is_exactly(python, function, KIND_C_FUNCTION))
        return false;
    address_t definition = peek_field(python, function, layout->c_function.definition);
    return read_c_string(python, peek_field(python, definition, layout->method_def.name), &name) &&
           text_equals(&name, "isinstance");
}

/* Objects/exceptions.c keeps a free list of MemoryErrors, which still have their type. */
static bool holds_memory_errors(const struct probe *probe, address_t address)
{
    struct python *python = probe->python;
    address_t variable = 0;
    address_t type = peek_field(python, peek_word(python, address), python->layout->object.type);
    return type && python_export(python, "PyExc_MemoryError", &variable) &&
           peek_word(python, variable) == type;
}

static bool holds_small_ints(const struct probe *probe, address_t address)
{
    struct python *python = probe->python;
    for (int64_t index = 0; index < 2; index++) {
        address_t integer = peek_word(python, address + (uint64_t)index * WORD);
        int64_t value = 0;
        if (!is_exactly(python, integer, KIND_INTEGER) || !integer_read(python, integer, &value) ||
            value != SMALLEST_CACHED_INT + index)
            return false;
    }
    return true;
}

/* A static builtin type has its index in the table, plus one, in tp_subclasses. */
static bool holds_builtin_types(const struct probe *probe, address_t address)
{
    struct python *python = probe->python;
    const struct layout *layout = python->layout;
    address_t types[] = {python->type_type, peek_field(python, python->none, layout->object.type)};
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        uint64_t index = peek_field(python, types[i], layout->type.subclasses) - 1;
        address_t entry = address + index * layout->interpreter_state.builtin_types.size;
        if (peek_field(python, entry, layout->static_type_state.type) != types[i] ||
            !peek_item(python, peek_field(python, entry, layout->static_type_state.dict),
                       "__repr__"))
            return false;
    }
    return true;
}

static bool holds_generations(const struct probe *probe, address_t address)
{
    struct python *python = probe->python;
    struct field generations = python->layout->interpreter_landmarks.generations;
    for (uint64_t index = 0; index < generations.count; index++) {
        if (!is_circular_list(python, address + index * generations.size))
            return false;
    }
    return !is_circular_list(python, address - generations.size);
}

static bool holds_list(const struct probe *probe, address_t address)
{
    return is_exactly(probe->python, peek_word(probe->python, address), KIND_LIST);
}

/* The list gc.garbage is followed by the list of the collector's callbacks. */
static bool holds_garbage(const struct probe *probe, address_t address)
{
    return holds_list(probe, address) && holds_list(probe, address + WORD);
}

static bool holds_gc_callbacks(const struct probe *probe, address_t address)
{
    return holds_garbage(probe, address - WORD);
}

/* The exit callbacks have been a list since the release that gave the interpreter its tasks. */
static bool holds_exit_callbacks(const struct probe *probe, address_t address)
{
    return probe->python->layout->interpreter_state.tasks.present && holds_list(probe, address);
}

/* The other circular lists nearby are in arrays: the generations and the shared count buckets. */
static bool holds_tasks(const struct probe *probe, address_t address)
{
    struct python *python = probe->python;
    return is_circular_list(python, address) &&
           !is_circular_list(python, address - GENERATION_SIZE) &&
           !is_circular_list(python, address + GENERATION_SIZE);
}

/* Objects/obmalloc.c: each pair in `used` is the two links of a dummy pool in a circular list. */
static bool is_obmalloc(struct python *python, address_t state)
{
    const struct layout *layout = python->layout;
    struct field rings = layout->obmalloc_landmarks.rings;
    uint64_t ends[] = {0, rings.count - 2};
    for (size_t i = 0; i < COUNT_OF(ends); i++) {
        address_t pool = state + rings.offset + ends[i] * WORD - layout->pool_landmarks.next.offset;
        address_t next = peek_field(python, pool, layout->pool_landmarks.next);
        if (!next || peek_field(python, next, layout->pool_landmarks.previous) != pool)
            return false;
    }
    uint64_t count = peek_field(python, state, layout->obmalloc.arena_count);
    return !(count & (count - 1)) && !count == !peek_field(python, state, layout->obmalloc.arenas);
}

static bool holds_obmalloc(const struct probe *probe, address_t address)
{
    struct python *python = probe->python;
    address_t state = python->layout->obmalloc_owner.arenas_in_place.present
                          ? address
                          : peek_word(python, address);
    return state && is_obmalloc(python, state);
}

static bool holds_nearby(const struct probe *probe, struct field field,
                         bool (*holds)(const struct probe *, address_t))
{
    for (uint64_t distance = 0; field.present && distance <= BACK_POINTER_REACH; distance += WORD) {
        if (holds(probe, probe->address + field.offset + distance) ||
            (distance <= field.offset && holds(probe, probe->address + field.offset - distance)))
            return true;
    }
    return false;
}

bool is_interpreter(struct python *python, address_t address)
{
    const struct layout *layout = python->layout;
    struct probe probe = {.python = python, .address = address};
    struct field runtime = layout->interpreter_landmarks.runtime;
    return address && address % WORD == 0 && target_maps(python->target, address) &&
           (runtime.present
                ? holds_nearby(&probe, runtime, holds_runtime)
                : holds_nearby(&probe, layout->interpreter_state.first_thread, holds_thread));
}

bool locate_in_interpreter(struct python *python)
{
    const struct layout *layout = python->layout;
    CLEANUP(probe_free) struct probe probe = {.python = python, .address = python->interpreter};
    const struct landmark landmarks[] = {
        {layout->interpreter_landmarks.runtime, holds_runtime, NULL},
        {layout->interpreter_state.modules, holds_modules, may_hold_dict},
        {layout->interpreter_state.sys_dict, holds_sys_dict, may_hold_dict},
        {layout->interpreter_state.first_thread, holds_thread, NULL},
        {layout->interpreter_landmarks.generations, holds_generations, NULL},
        {layout->interpreter_landmarks.error_handlers, holds_error_handlers, NULL},
        {layout->interpreter_landmarks.warning_action, holds_warning_action, NULL},
        {layout->interpreter_state.small_ints, holds_small_ints, NULL},
        {layout->obmalloc_owner.state, holds_obmalloc, NULL},
        {layout->interpreter_state.tasks, holds_tasks, NULL},
        {layout->interpreter_state.builtin_types, holds_builtin_types, NULL},
        {layout->interpreter_landmarks.isinstance, holds_isinstance, NULL},
        {layout->interpreter_landmarks.memory_errors, holds_memory_errors, NULL},
        {layout->interpreter_landmarks.garbage, holds_garbage, NULL},
        {layout->interpreter_landmarks.gc_callbacks, holds_gc_callbacks, NULL},
        {layout->interpreter_landmarks.exit_callbacks, holds_exit_callbacks, NULL},
    };
    return mark_debug_offsets(python, &layout->interpreter_state.shape, &probe.marks) &&
           probe_find(&probe, landmarks, COUNT_OF(landmarks)) &&
           probe_relocate(&probe, &layout->interpreter_state.shape);
}
