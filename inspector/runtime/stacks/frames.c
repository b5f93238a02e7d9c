#include "runtime/stacks/frames.h"

#include "object/chain.h"
#include "object/string.h"

enum {
    STEPS_PER_PROGRESS = 1 << 12
};

struct frame_reader frame_reader_start(struct python *python)
{
    return (struct frame_reader){.python = python, .sources.target = python->target};
}

void frame_reader_free(struct frame_reader *reader)
{
    address_map_free(&reader->codes);
    address_map_free(&reader->places);
    address_map_free(&reader->names);
    address_map_free(&reader->checked_lines);
    sources_free(&reader->sources);
    arena_free(&reader->arena);
}

bool frame_reader_count_step(struct frame_reader *reader)
{
    return ++reader->step_count % STEPS_PER_PROGRESS ||
           progress_report(target_progress(reader->python->target), "reading frames",
                           reader->step_count, 0);
}

static const char *read_name(struct frame_reader *reader, address_t string)
{
    SCOPED_TEXT(text);
    char *name = address_map_get(&reader->names, string);
    if (name)
        return name;
    if (!string_append(reader->python, string, &text))
        return NULL;
    name = text_keep(&text, &reader->arena);
    return name && address_map_put(&reader->names, string, name) ? name : NULL;
}

static bool read_code(struct frame_reader *reader, const struct code *code,
                      struct frame_code *described)
{
    const struct layout *layout = reader->python->layout;
    described->first_line = (int)view_signed(code->view, layout->code.first_line);
    return code_summary_read(reader->python, code, &reader->arena, &described->summary) &&
           (described->function = read_name(reader, view_get(code->view, layout->code.name))) &&
           (described->file = read_name(reader, view_get(code->view, layout->code.file))) &&
           (!layout->code.qualname.present ||
            (described->qualname = read_name(reader, view_get(code->view, layout->code.qualname))));
}

struct place {
    address_t code;
    int64_t offset;
    int line;
};

/* A line table can only be read from its start, and many frames wait at one instruction. */
static bool find_line(struct frame_reader *reader, const struct code *code, int64_t offset,
                      int *line)
{
    uint64_t key = hash_mix(code->address, (uint64_t)offset);
    struct place *place = address_map_get(&reader->places, key);
    if (place && place->code == code->address && place->offset == offset) {
        *line = place->line;
        return true;
    }
    return code_line(reader->python, code, offset, line) &&
           (place = arena_copy(&reader->arena, &(struct place){code->address, offset, *line},
                               sizeof *place)) &&
           address_map_put(&reader->places, key, place);
}

bool frame_reader_describe(struct frame_reader *reader, const struct frame *frame, size_t level,
                           struct stack_frame *described)
{
    struct python *python = reader->python;
    struct code code;
    *described = (struct stack_frame){.code = address_map_get(&reader->codes, frame->code),
                                      .address = frame->address,
                                      .level = level,
                                      .holder = frame->holder};
    if (!frame_reader_count_step(reader) || !code_open(python, frame->code, &code) ||
        !find_line(reader, &code, frame->offset, &described->line))
        return false;
    return described->code ||
           ((described->code = arena_alloc(&reader->arena, 1, sizeof *described->code)) &&
            read_code(reader, &code, described->code) &&
            address_map_put(&reader->codes, frame->code, described->code));
}

bool frame_reader_describe_traceback(struct frame_reader *reader, address_t traceback,
                                     stack_frames *frames)
{
    CLEANUP(vector_free) stack_frames outermost_first = {0};
    bool is_whole = true;
    for (struct chain chain = {0}; traceback && is_whole;) {
        struct frame frame;
        struct stack_frame entry;
        int line = 0;
        is_whole = chain_step(&chain, traceback, "entries of a traceback") &&
                   traceback_open(reader->python, traceback, &frame, &line, &traceback) &&
                   frame_reader_describe(reader, &frame, 0, &entry) &&
                   vector_push(&outermost_first, (struct stack_frame){entry.code, .line = line});
    }
    for (size_t level = 0; level < outermost_first.count; level++) {
        struct stack_frame entry = outermost_first.items[outermost_first.count - 1 - level];
        entry.level = level;
        if (!vector_push(frames, entry))
            return false;
    }
    return is_whole;
}

bool frame_reader_add_locals(struct frame_reader *reader, const struct frame *frame,
                             struct stack_frame *described)
{
    struct python *python = reader->python;
    CLEANUP(vector_free) variable_list variables = {0};
    if (!variables_list(python, frame, &variables) && !survive_damage(python, &reader->damage))
        return false;
    described->locals = arena_alloc(&reader->arena, variables.count + 1, sizeof *described->locals);
    if (!described->locals)
        return false;
    vector_for_each (variable, &variables) {
        const char *name = read_name(reader, variable->name);
        if (name)
            described->locals[described->local_count++] =
                (struct frame_local){name, variable->role, variable->value};
        else if (!survive_damage(python, &reader->damage))
            return false;
    }
    return true;
}

bool frame_reader_describe_native(struct frame_reader *reader, address_t pc, address_t call_site,
                                  struct stack_frame *described)
{
    struct target *target = reader->python->target;
    struct frame_code *code = address_map_get(&reader->codes, call_site);
    if (!code || !code->is_native) {
        code = arena_alloc(&reader->arena, 1, sizeof *code);
        if (!code || !address_map_put(&reader->codes, call_site, code))
            return false;
        *code = (struct frame_code){
            .is_native = true,
            .is_interpreters =
                target_module_at(target, call_site) == reader->python->layout->interpreter,
            .pc = pc,
            .call_site = call_site,
        };
    }
    *described = (struct stack_frame){.code = code, .line = NO_LINE};
    return true;
}

static bool find_native_source(struct frame_reader *reader, struct frame_code *code)
{
    struct target *target = reader->python->target;
    struct call_place place;
    if (!target_symbol_at(target, code->call_site, &code->symbol))
        return true;
    code->function = code->symbol.name;
    if (!target_call_place(target, code->call_site, &place))
        return true;
    code->file = place.line.file;
    code->first_line = place.line.line;
    code->inlined_count = place.inlined_count;
    code->inlined =
        arena_copy(&reader->arena, place.inlined, place.inlined_count * sizeof *place.inlined);
    return code->inlined != NULL;
}

/* Checks each line once, as many frames may share it. The key uses a pointer's free top bits. */
static bool check_line(struct frame_reader *reader, struct frame_code *code, int line)
{
    uint64_t key = (uintptr_t)code ^ (uint64_t)line << 48;
    return address_map_get(&reader->checked_lines, key) ||
           (source_check(code->source, code->function, &code->summary, line) &&
            address_map_put(&reader->checked_lines, key, code));
}

bool frame_reader_find_source(struct frame_reader *reader, struct stack_frame *frame)
{
    struct frame_code *code = frame->code;
    if (!code->is_native)
        return (code->source || (code->source = sources_open(&reader->sources, code->file))) &&
               check_line(reader, code, frame->line);
    if (!code->symbol.module && !find_native_source(reader, code))
        return false;
    frame->line = code->file ? code->first_line : NO_LINE;
    return true;
}
