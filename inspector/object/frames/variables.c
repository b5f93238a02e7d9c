#include "object/frames/variables.h"

#include "object/dict.h"
#include "object/string.h"

/* An inlined comprehension may use a cell's slot for a plain value. A value that is not an object
 * is kept, so that the printer can mark it. */
static bool open_cell(struct python *python, struct variable *variable)
{
    struct object cell;
    if (!object_open(python, variable->value, &cell) || cell.type->kind_id != KIND_CELL)
        return true;
    variable->cell = cell.address;
    variable->location = cell.address + python->layout->cell.contents.offset;
    return read_word(python, variable->location, &variable->value);
}

static bool read_variable(struct python *python, const struct frame *frame, const struct code *code,
                          uint32_t index, struct variable *variable)
{
    struct code_variable declared;
    struct child slot = {0};
    if (!code_variable(python, code, index, &declared) ||
        !frame_read_slot(python, frame_slot(python->layout, frame, index), &slot))
        return false;
    *variable = (struct variable){declared.name, slot.object, slot.location, 0, declared.role};
    return !declared.has_cell || !slot.object || open_cell(python, variable);
}

/* Before 3.11 an argument that is captured has a second slot, for its cell, and that one counts.
 * Later, a comprehension's variable may hide a free one. Names in code are interned. */
static bool list_slots(struct python *python, const struct frame *frame, variable_list *variables)
{
    CLEANUP(address_map_free) struct address_map places = {0}; /* in `variables`, by name */
    CLEANUP(arena_free) struct arena scratch = {0};
    struct code code;
    if (frame->is_leaving)
        return true;
    if (!code_open(python, frame->code, &code))
        return false;
    for (uint32_t i = 0; i < frame->variable_count; i++) {
        struct variable variable;
        if (!read_variable(python, frame, &code, i, &variable))
            return false;
        size_t *place = address_map_get(&places, variable.name);
        struct variable *earlier = place ? &variables->items[*place] : NULL;
        if (earlier && (frames_are_objects(python->layout) || !earlier->value)) {
            variable.role = earlier->role;
            *earlier = variable;
        } else if (!earlier && (variable.role != ROLE_FREE || !frame->namespace)) {
            place = arena_copy(&scratch, &variables->count, sizeof *place);
            if (!place || !address_map_put(&places, variable.name, place) ||
                !vector_push(variables, variable))
                return false;
        }
    }
    return true;
}

/* A namespace that is not a dict is left out, because only its own code could read it. */
static bool list_namespace(struct python *python, const struct frame *frame,
                           variable_list *variables, const struct address_map *by_name)
{
    struct dict_cursor cursor = {0};
    struct dict_entry entry;
    struct object mapping;
    if (!object_open(python, frame->namespace, &mapping) ||
        (is_dict(mapping) && !dict_open_object(python, mapping, &cursor)))
        return false;
    while (dict_next(&cursor, &entry)) {
        struct object key;
        struct variable variable = {entry.key, entry.value, entry.location, 0, ROLE_LOCAL};
        if (!object_open(python, entry.key, &key) ||
            (is_string(key) && !address_map_get(by_name, entry.key) &&
             !vector_push(variables, variable)))
            return false;
    }
    return !cursor.failed;
}

static void drop_unbound(variable_list *variables)
{
    size_t count = 0;
    vector_for_each (variable, variables) {
        if (variable->value)
            variables->items[count++] = *variable;
    }
    variables->count = count;
}

static bool list_variables(struct python *python, const struct frame *frame, bool with_namespace,
                           variable_list *variables)
{
    CLEANUP(address_map_free) struct address_map by_name = {0};
    bool listed = list_slots(python, frame, variables);
    drop_unbound(variables);
    if (!listed || !with_namespace)
        return listed;
    vector_for_each (variable, variables) {
        if (!address_map_put(&by_name, variable->name, variables))
            return false;
    }
    return list_namespace(python, frame, variables, &by_name);
}

bool variables_list(struct python *python, const struct frame *frame, variable_list *variables)
{
    return list_variables(python, frame, frame->namespace && frame->namespace != frame->globals,
                          variables);
}

/* Gives what list_slots() would for this name, and reads no other variable. */
static bool find_in_slots(struct python *python, const struct frame *frame, const char *name,
                          struct variable *variable)
{
    struct code code;
    size_t length = strlen(name);
    bool has_second_slots = frames_are_objects(python->layout);
    if (!code_open(python, frame->code, &code))
        return false;
    for (uint32_t i = 0; i < frame->variable_count && (has_second_slots || !variable->value); i++) {
        struct code_variable declared;
        bool is_wanted = false;
        if (!code_variable(python, &code, i, &declared) ||
            !string_equals(python, declared.name, name, length, &is_wanted) ||
            (is_wanted && !read_variable(python, frame, &code, i, variable)))
            return false;
    }
    return true;
}

bool variables_find(struct python *python, const struct frame *frame, const char *name,
                    struct variable *variable)
{
    CLEANUP(vector_free) variable_list variables = {0};
    bool found = false;
    *variable = (struct variable){0};
    if (!frame->namespace)
        return frame->is_leaving || find_in_slots(python, frame, name, variable);
    if (!list_variables(python, frame, true, &variables))
        return false;
    for (size_t i = 0; i < variables.count && !found; i++) {
        if (!string_equals(python, variables.items[i].name, name, strlen(name), &found))
            return false;
        if (found)
            *variable = variables.items[i];
    }
    return true;
}
