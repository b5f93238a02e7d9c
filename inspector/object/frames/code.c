#include "object/frames/code.h"

#include "object/frames/frame_facts.h"
#include "object/string.h"

static bool fail_damaged(address_t code, const char *what)
{
    return fail_at(ERROR_CORRUPT, code, "the code object at " ADDRESS " has %s", code, what);
}

static bool open_names(struct python *python, struct code *code, struct field field,
                       struct name_run *run)
{
    struct object tuple;
    uint64_t count = 0;
    if (!field.present)
        return true;
    if (!object_open_as(python, view_get(code->view, field), KIND_TUPLE, &tuple) ||
        !read_field(python, tuple.address, python->layout->var_object.size, &count))
        return false;
    if (count > MAX_FRAME_SLOTS)
        return fail_damaged(code->address, "too many variables");
    *run = (struct name_run){tuple.address + python->layout->tuple.items.offset, (uint32_t)count};
    code->variable_count += run->count;
    return true;
}

static bool read_code(struct python *python, address_t address, struct code *code)
{
    const struct layout *layout = python->layout;
    struct object object;
    *code = (struct code){.address = address};
    if (!object_open_as(python, address, KIND_CODE, &object) ||
        !read_view(python, address, layout->code.shape, &code->view) ||
        !open_names(python, code, layout->code.names, &code->names[0]) ||
        !open_names(python, code, layout->code.cell_names, &code->names[1]) ||
        !open_names(python, code, layout->code.free_names, &code->names[2]))
        return false;
    uint64_t stack_size = view_get(code->view, layout->code.stack_size);
    code->slot_count = code->variable_count + (uint32_t)stack_size;
    return stack_size <= MAX_FRAME_SLOTS || fail_damaged(address, "too deep a value stack");
}

/* Thousands of frames may run one code object. */
bool code_open(struct python *python, address_t address, struct code *code)
{
    struct code *known = address_map_get(&python->codes, address);
    if (known) {
        *code = *known;
        return true;
    }
    return read_code(python, address, code) &&
           (known = arena_copy(&python->arena, code, sizeof *code)) &&
           address_map_put(&python->codes, address, known);
}

static bool find_bytes(struct python *python, const struct code *code, struct field field,
                       struct characters *bytes)
{
    struct object object;
    return object_open(python, view_get(code->view, field), &object) &&
           string_characters(python, object, bytes);
}

static uint64_t argument_count(const struct layout *layout, const struct code *code)
{
    uint64_t flags = view_get(code->view, layout->code.flags);
    return view_get(code->view, layout->code.argument_count) +
           view_get(code->view, layout->code.keyword_only_count) +
           ((flags & CODE_FLAG_VARARGS) != 0) + ((flags & CODE_FLAG_VARKEYWORDS) != 0);
}

bool code_variable(struct python *python, const struct code *code, uint32_t index,
                   struct code_variable *variable)
{
    const struct layout *layout = python->layout;
    size_t run = 0;
    uint32_t position = index;
    for (; run + 1 < COUNT_OF(code->names) && position >= code->names[run].count; run++)
        position -= code->names[run].count;

    uint8_t role = (uint8_t[]){0, SLOT_IS_CELL, SLOT_IS_FREE}[run];
    if (layout->code.roles.present) {
        address_t roles = view_get(code->view, layout->code.roles) + layout->bytes.data.offset;
        const uint8_t *byte = read_bytes(python, roles + index, 1);
        if (!byte)
            return false;
        role = *byte;
    }
    variable->has_cell = role & (SLOT_IS_CELL | SLOT_IS_FREE);
    variable->role = role & SLOT_IS_FREE                    ? ROLE_FREE
                     : index < argument_count(layout, code) ? ROLE_ARGUMENT
                                                            : ROLE_LOCAL;
    return read_word(python, code->names[run].items + (uint64_t)position * WORD, &variable->name);
}

static enum line_format line_format_of(const struct python *python)
{
    if (!frames_are_objects(python->layout))
        return LINES_LOCATIONS;
    if (python->layout->frame.stack_depth.present)
        return LINES_RANGES;
    return python->features.python2 ? LINES_UNSIGNED_STEPS : LINES_SIGNED_STEPS;
}

bool code_line_table(struct python *python, const struct code *code, struct line_table *table)
{
    const struct layout *layout = python->layout;
    struct characters bytes;
    if (!find_bytes(python, code, layout->code.line_table, &bytes))
        return false;
    *table = (struct line_table){
        .format = line_format_of(python),
        .bytes = read_bytes(python, bytes.data, bytes.length),
        .size = bytes.length,
        .first_line = (int)view_signed(code->view, layout->code.first_line),
    };
    return table->bytes != NULL;
}

bool code_line(struct python *python, const struct code *code, int64_t offset, int *line)
{
    struct line_table table;
    if (!code_line_table(python, code, &table))
        return false;
    *line = line_table_find(&table, offset);
    return true;
}

bool code_bytecode(struct python *python, const struct code *code, uint64_t copy, address_t *start,
                   uint64_t *size)
{
    const struct layout *layout = python->layout;
    if (frames_are_objects(layout)) {
        struct characters bytes;
        if (!find_bytes(python, code, layout->code.bytecode, &bytes))
            return false;
        *start = bytes.data;
        *size = bytes.length;
        return true;
    }

    *start = code->address + layout->code.bytecode.offset;
    *size = CODE_UNIT * view_get(code->view, layout->var_object.size);
    if (!copy)
        return true;
    address_t copies = view_get(code->view, layout->code.copies);
    uint64_t count = 0;
    return read_field(python, copies, layout->code_copies.count, &count) &&
           (copy < count || fail_damaged(code->address, "no copy for a thread that runs it")) &&
           read_word(python, copies + layout->code_copies.items.offset + copy * WORD, start);
}
