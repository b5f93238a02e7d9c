#include "command/threads/picture.h"

#include "object/string.h"

enum {
    STEPS_PER_PROGRESS = 1 << 12
};

struct album album_start(struct request *request, struct repr_budget budget)
{
    return (struct album){.request = request, .budget = budget, .sources.target = request->target};
}

void album_free(struct album *album)
{
    address_map_free(&album->codes);
    address_map_free(&album->values);
    address_map_free(&album->names);
    address_map_free(&album->checked_lines);
    sources_free(&album->sources);
    arena_free(&album->arena);
}

static bool count_step(struct album *album)
{
    return ++album->step_count % STEPS_PER_PROGRESS ||
           progress_report(target_progress(album->request->target), "reading frames",
                           album->step_count, 0);
}

const struct kept_ref *picture_value(struct album *album, address_t address)
{
    struct kept_ref *value = address_map_get(&album->values, address);
    if (value)
        return value;
    value = arena_alloc(&album->arena, 1, sizeof *value);
    if (!value || !count_step(album) ||
        !kept_ref_make(album->request->python, address, album->budget, &album->arena, value))
        return NULL;
    if (!album->damage)
        album->damage = value->damage;
    return address_map_put(&album->values, address, value) ? value : NULL;
}

static const char *take_name(struct album *album, address_t string)
{
    SCOPED_TEXT(text);
    char *name = address_map_get(&album->names, string);
    if (name)
        return name;
    if (!string_append(album->request->python, string, &text))
        return NULL;
    name = text_keep(&text, &album->arena);
    return name && address_map_put(&album->names, string, name) ? name : NULL;
}

static bool take_code(struct album *album, const struct code *code, struct code_picture *picture)
{
    const struct layout *layout = album->request->layout;
    picture->first_line = (int)view_signed(code->view, layout->code.first_line);
    return clues_read(album->request->python, code, &album->arena, &picture->clues) &&
           (picture->function = take_name(album, view_get(code->view, layout->code.name))) &&
           (picture->file = take_name(album, view_get(code->view, layout->code.file))) &&
           (!layout->code.qualname.present ||
            (picture->qualname = take_name(album, view_get(code->view, layout->code.qualname))));
}

bool picture_frame(struct album *album, const struct frame *frame, size_t level,
                   struct frame_picture *picture)
{
    struct python *python = album->request->python;
    struct code code;
    *picture =
        (struct frame_picture){.code = address_map_get(&album->codes, frame->code), .level = level};
    if (!count_step(album) || !code_open(python, frame->code, &code) ||
        !code_line(python, &code, frame->offset, &picture->line))
        return false;
    return picture->code ||
           ((picture->code = arena_alloc(&album->arena, 1, sizeof *picture->code)) &&
            take_code(album, &code, picture->code) &&
            address_map_put(&album->codes, frame->code, picture->code));
}

bool picture_locals(struct album *album, const struct frame *frame, struct frame_picture *picture)
{
    struct python *python = album->request->python;
    CLEANUP(vector_free) variable_list variables = {0};
    if (!variables_list(python, frame, &variables) && !survive_damage(python, &album->damage))
        return false;
    picture->locals = arena_alloc(&album->arena, variables.count + 1, sizeof *picture->locals);
    if (!picture->locals)
        return false;
    vector_for_each (variable, &variables) {
        struct local_picture local = {.name = take_name(album, variable->name),
                                      .role = variable->role};
        if (local.name && (local.value = picture_value(album, variable->value)))
            picture->locals[picture->local_count++] = local;
        else if (!survive_damage(python, &album->damage))
            return false;
    }
    return true;
}

bool picture_native_frame(struct album *album, address_t pc, address_t call_site,
                          struct frame_picture *picture)
{
    struct target *target = album->request->target;
    struct code_picture *code = address_map_get(&album->codes, call_site);
    if (!code || !code->is_native) {
        code = arena_alloc(&album->arena, 1, sizeof *code);
        if (!code || !address_map_put(&album->codes, call_site, code))
            return false;
        *code = (struct code_picture){
            .is_native = true,
            .is_interpreters =
                target_module_at(target, call_site) == album->request->layout->interpreter,
            .pc = pc,
            .call_site = call_site,
        };
    }
    *picture = (struct frame_picture){.code = code, .line = NO_LINE};
    return true;
}

static bool describe_native(struct album *album, struct code_picture *code)
{
    struct target *target = album->request->target;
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
        arena_copy(&album->arena, place.inlined, place.inlined_count * sizeof *place.inlined);
    return code->inlined != NULL;
}

/* Thousands of frames may be at one line. A pointer of ours leaves its top bits free. */
static bool check_line(struct album *album, struct code_picture *code, int line)
{
    uint64_t key = (uintptr_t)code ^ (uint64_t)line << 48;
    return address_map_get(&album->checked_lines, key) ||
           (source_check(code->source, code->function, &code->clues, line) &&
            address_map_put(&album->checked_lines, key, code));
}

bool picture_find_source(struct album *album, struct frame_picture *picture)
{
    struct code_picture *code = picture->code;
    if (!code->is_native)
        return (code->source || (code->source = sources_open(&album->sources, code->file))) &&
               check_line(album, code, picture->line);
    if (!code->symbol.module && !describe_native(album, code))
        return false;
    picture->line = code->file ? code->first_line : NO_LINE;
    return true;
}
