/* From 3.13 _PyRuntime starts with offsets for debuggers: internal/pycore_debug_offsets.h. */
#include "object/proof/landmark.h"
#include "object/proof/steps.h"

enum {
    MAX_STATED_OFFSET = 1 << 24
};

/* What the target states, and which struct and field of the table it is about. */
struct statement {
    const char *path;
    uint32_t shape;
    uint32_t field; /* 0 for the struct's size */
};

#define SIZE(path, owner)                       \
    {                                           \
        path, offsetof(struct layout, owner), 0 \
    }
#define OFFSET(path, owner, field)                                                 \
    {                                                                              \
        path, offsetof(struct layout, owner), offsetof(struct layout, owner.field) \
    }

/* These must be as the layout has them. */
static const struct statement fixed[] = {
    SIZE("interpreter_frame.size", frame),
    OFFSET("interpreter_frame.previous", frame, previous),
    OFFSET("interpreter_frame.executable", frame, code),
    OFFSET("interpreter_frame.instr_ptr", frame, instruction),
    OFFSET("interpreter_frame.localsplus", frame, slots),
    OFFSET("interpreter_frame.owner", frame, owner),
    OFFSET("interpreter_frame.stackpointer", frame, stack_end),
    OFFSET("interpreter_frame.tlbc_index", frame, code_copy),
    SIZE("code_object.size", code),
    OFFSET("code_object.filename", code, file),
    OFFSET("code_object.name", code, name),
    OFFSET("code_object.qualname", code, qualname),
    OFFSET("code_object.linetable", code, line_table),
    OFFSET("code_object.firstlineno", code, first_line),
    OFFSET("code_object.argcount", code, argument_count),
    OFFSET("code_object.localsplusnames", code, names),
    OFFSET("code_object.localspluskinds", code, roles),
    OFFSET("code_object.co_code_adaptive", code, bytecode),
    OFFSET("code_object.co_tlbc", code, copies),
    SIZE("pyobject.size", object),
    OFFSET("pyobject.ob_type", object, type),
    SIZE("type_object.size", type),
    OFFSET("type_object.tp_name", type, name),
    OFFSET("type_object.tp_repr", type, repr),
    OFFSET("type_object.tp_flags", type, flags),
    OFFSET("heap_type_object.ht_cached_keys", heap_type, shared_keys),
    OFFSET("tuple_object.ob_item", tuple, items),
    OFFSET("tuple_object.ob_size", var_object, size),
    OFFSET("list_object.ob_item", list, items),
    OFFSET("set_object.used", set, used),
    OFFSET("set_object.table", set, table),
    OFFSET("set_object.mask", set, mask),
    OFFSET("dict_object.ma_keys", dict, keys),
    OFFSET("dict_object.ma_values", dict, values),
    OFFSET("float_object.ob_fval", real, value),
    OFFSET("long_object.lv_tag", integer, tag),
    OFFSET("long_object.ob_digit", integer, digits),
    OFFSET("bytes_object.ob_sval", bytes, data),
    OFFSET("unicode_object.length", ascii, length),
    SIZE("unicode_object.asciiobject_size", ascii),
    OFFSET("gen_object.gi_iframe", generator, frame),
    OFFSET("gen_object.gi_frame_state", generator, state),
    OFFSET("err_stackitem.exc_value", handler, exception),
};

/* These may have moved. */
static const struct statement movable[] = {
    OFFSET("interpreter_state.id", interpreter_state, id),
    OFFSET("interpreter_state.next", interpreter_state, next),
    OFFSET("interpreter_state.threads_head", interpreter_state, first_thread),
    OFFSET("interpreter_state.imports_modules", interpreter_state, modules),
    OFFSET("interpreter_state.sysdict", interpreter_state, sys_dict),
    OFFSET("thread_state.next", thread_state, next),
    OFFSET("thread_state.interp", thread_state, interpreter),
    OFFSET("thread_state.current_frame", thread_state, frame),
    OFFSET("thread_state.thread_id", thread_state, ident),
    OFFSET("thread_state.native_thread_id", thread_state, system_id),
    OFFSET("thread_state.current_exception", thread_state, raised),
};

/* False if this version states no such thing. */
static bool read_stated(struct python *python, const char *path, uint64_t *value)
{
    const struct c_struct *table = python->layout->stated_offsets.shape.declaration;
    struct c_member member;
    return table && struct_follow(table, path, strlen(path), &member) == PATH_FOUND &&
           read_word(python, python->runtime + member.offset, value);
}

static const void *within(const struct layout *layout, uint32_t place)
{
    return (const char *)layout + place;
}

static bool prove_heading(struct python *python)
{
    static const char cookie[] = "xdebugpy";
    const struct layout *layout = python->layout;
    const uint8_t *start = read_bytes(python, python->runtime, strlen(cookie));
    if (!start)
        return false;
    if ((memcmp(start, cookie, strlen(cookie)) == 0) != (layout->stated_offsets.shape.size != 0))
        return fail(ERROR_UNSUPPORTED, "only one of the two has _Py_DebugOffsets");
    return !layout->stated_offsets.shape.size ||
           (peek_field(python, python->runtime, layout->stated_offsets.version) ==
                python->version &&
            peek_field(python, python->runtime, layout->stated_offsets.is_free_threaded) ==
                python->features.free_threaded) ||
           fail(ERROR_UNSUPPORTED, "_Py_DebugOffsets names another version or flavour");
}

bool prove_stated_offsets(struct python *python)
{
    if (python->runtime && !prove_heading(python))
        return false;
    for (const struct statement *each = fixed; each < fixed + COUNT_OF(fixed); each++) {
        const struct shape *shape = within(python->layout, each->shape);
        const struct field *field = within(python->layout, each->field);
        uint64_t assumed = each->field ? field->offset : shape->size;
        uint64_t stated = 0;
        if (read_stated(python, each->path, &stated) && stated != assumed)
            return fail(ERROR_UNSUPPORTED, "_Py_DebugOffsets gives %s as %" PRIu64 ", not %" PRIu64,
                        each->path, stated, assumed);
    }
    return true;
}

bool mark_stated_offsets(struct python *python, const struct shape *shape, mark_list *marks)
{
    for (const struct statement *each = movable; each < movable + COUNT_OF(movable); each++) {
        const struct field *field = within(python->layout, each->field);
        uint64_t stated = 0;
        if (within(python->layout, each->shape) == shape && field->present &&
            read_stated(python, each->path, &stated) && stated < MAX_STATED_OFFSET &&
            !marks_add(marks, (struct mark){.offset = field->offset,
                                            .size = field->size,
                                            .shift = (int32_t)(stated - field->offset)}))
            return false;
    }
    return true;
}

uint64_t stated_thread_state_size(struct python *python)
{
    uint64_t size = 0;
    return read_stated(python, "thread_state.size", &size) && size < MAX_STATED_OFFSET ? size : 0;
}
