/* Compares the layout with the _Py_DebugOffsets of 3.13 and later (pycore_debug_offsets.h). */
#include "object/proof/debug_offsets.h"

#include "object/proof/landmark.h"
#include "object/proof/steps.h"

enum {
    MAX_STATED_OFFSET = 1 << 24
};

/* A line of debug_offsets.def. `shape` and `field` are offsets within struct layout. */
static const struct debug_offset {
    const char *path;
    uint32_t shape;
    uint32_t field; /* 0 for the struct's size */
    bool is_movable;
} debug_offsets[] = {
#define PLACE(member) offsetof(struct layout, member)
#define SIZE(path, owner) {path, PLACE(owner), 0, false},
#define FIXED(path, owner, field) {path, PLACE(owner), PLACE(owner.field), false},
#define MOVABLE(path, owner, field) {path, PLACE(owner), PLACE(owner.field), true},
#include "object/proof/debug_offsets.def"
};

bool debug_offset_read(struct python *python, const char *path, uint64_t *value)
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

static bool prove_table_header(struct python *python)
{
    static const char cookie[] = "xdebugpy";
    const struct layout *layout = python->layout;
    const uint8_t *start = read_bytes(python, python->runtime, strlen(cookie));
    if (!start)
        return false;
    if ((memcmp(start, cookie, strlen(cookie)) == 0) != (layout->stated_offsets.shape.size != 0))
        return fail(ERROR_UNSUPPORTED,
                    "only one of the layout and the target has _Py_DebugOffsets");
    return !layout->stated_offsets.shape.size ||
           (peek_field(python, python->runtime, layout->stated_offsets.version) ==
                python->version &&
            peek_field(python, python->runtime, layout->stated_offsets.is_free_threaded) ==
                python->features.free_threaded) ||
           fail(ERROR_UNSUPPORTED, "_Py_DebugOffsets names another version or flavour");
}

bool prove_debug_offsets(struct python *python)
{
    if (python->runtime && !prove_table_header(python))
        return false;
    for (const struct debug_offset *each = debug_offsets;
         each < debug_offsets + COUNT_OF(debug_offsets); each++) {
        const struct shape *shape = within(python->layout, each->shape);
        const struct field *field = within(python->layout, each->field);
        uint64_t assumed = each->field ? field->offset : shape->size;
        uint64_t stated = 0;
        if (!each->is_movable && debug_offset_read(python, each->path, &stated) &&
            stated != assumed)
            return fail(ERROR_UNSUPPORTED, "_Py_DebugOffsets gives %s as %" PRIu64 ", not %" PRIu64,
                        each->path, stated, assumed);
    }
    return true;
}

bool mark_debug_offsets(struct python *python, const struct shape *shape, mark_list *marks)
{
    for (const struct debug_offset *each = debug_offsets;
         each < debug_offsets + COUNT_OF(debug_offsets); each++) {
        const struct field *field = within(python->layout, each->field);
        uint64_t stated = 0;
        if (each->is_movable && within(python->layout, each->shape) == shape && field->present &&
            debug_offset_read(python, each->path, &stated) && stated < MAX_STATED_OFFSET &&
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
    return debug_offset_read(python, "thread_state.size", &size) && size < MAX_STATED_OFFSET ? size
                                                                                             : 0;
}
