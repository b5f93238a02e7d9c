#include "heap/path_memo.h"

#include "object/attributes/lookup.h"
#include "object/attributes/path.h"
#include "object/children.h"
#include "object/instance.h"

/* How the instances of one type answer one step. All of it is learned from a full lookup. */
struct habit {
    const char *name;
    size_t length;
    uint64_t slot;      /* its offset, if the name is one of __slots__ */
    bool asks_instance; /* nothing in the class comes before an instance's own entry */
    bool is_proved;     /* a lookup has ended at such an entry */

    /* Where the whole rest of the path leads for an instance that has none. */
    bool knows_default;
    struct member_value default_value;
};

static bool learn(struct python *python, struct object object, struct habit *habit)
{
    CLEANUP(attribute_list_free) struct attribute_list list = {0};
    CLEANUP(lookup_free) struct lookup lookup = {0};
    if (object.type->kind_id != KIND_PLAIN)
        return true;
    if (!attribute_list_make(python, object, habit->name, &list) ||
        !lookup_get(python, object, habit->name, &lookup))
        return false;
    habit->asks_instance = true;
    vector_for_each (attribute, &list.attributes) {
        if (attribute->from_type && (attribute->intercepts || !attribute->entry.type))
            habit->asks_instance = false;
        if (attribute->storage == OBHEAD_STORAGE_SLOT && attribute->location == lookup.location &&
            lookup.outcome != OUTCOME_RUNS_CODE)
            habit->slot = attribute->location - object.address;
    }
    return true;
}

/* For the step `.name` at `path[at]`. NULL on failure. */
static struct habit *habit_of(struct path_memo *memo, struct python *python, struct object object,
                              size_t at)
{
    uint64_t key = hash_mix(at, object.type->address);
    struct habit *habit = address_map_get(&memo->habits, key);
    if (habit || !(habit = arena_alloc(&python->arena, 1, sizeof *habit)))
        return habit;
    habit->length = identifier_length(memo->path + at + 1);
    habit->name = arena_copy(&python->arena, memo->path + at + 1, habit->length);
    return habit->name && (!habit->length || learn(python, object, habit)) &&
                   address_map_put(&memo->habits, key, habit)
               ? habit
               : NULL;
}

/* Leaves `asks_instance` set only if the class's rules of lookup lead there. */
static bool find_own_entry(struct python *python, struct object object, struct habit *habit,
                           struct dict_entry *entry)
{
    struct dict_place place;
    struct dict_cursor cursor;
    if (!instance_dict_place(python, object, &place) ||
        !instance_open_entries(python, object, &place, &cursor) ||
        !dict_find_rest(&cursor, habit->name, entry))
        return false;
    if (!entry->value || habit->is_proved)
        return true;
    CLEANUP(lookup_free) struct lookup lookup = {0};
    if (!lookup_get(python, object, habit->name, &lookup))
        return false;
    habit->is_proved = habit->asks_instance =
        lookup.outcome == OUTCOME_VALUE && lookup.location == entry->location;
    return true;
}

static bool follow_rest(const struct path_memo *memo, struct python *python, address_t address,
                        size_t at, struct member_value *value)
{
    struct path_end end;
    bool is_found = path_follow(python, address, memo->path, at, &end);
    *value = is_found ? end.value : (struct member_value){0};
    return is_found || error_last()->code == ERROR_NOT_FOUND;
}

bool path_memo_follow(struct path_memo *memo, struct python *python, address_t address,
                      struct member_value *value)
{
    size_t at = 0;
    *value = (struct member_value){0};
    while (address && memo->path[at] == '.') {
        struct object object;
        struct dict_entry entry = {0};
        struct habit *habit = NULL;
        if (!object_open(python, address, &object) ||
            !(habit = habit_of(memo, python, object, at)) ||
            (habit->slot && !read_word(python, address + habit->slot, &entry.value)) ||
            (habit->asks_instance && !find_own_entry(python, object, habit, &entry)))
            return false;
        if (!habit->slot && !habit->asks_instance)
            break;
        if (habit->asks_instance && !entry.value) {
            habit->knows_default = habit->knows_default ||
                                   follow_rest(memo, python, address, at, &habit->default_value);
            *value = habit->default_value;
            return habit->knows_default;
        }
        address = entry.value;
        at += 1 + habit->length;
    }
    return !address || follow_rest(memo, python, address, at, value);
}

void path_memo_free(struct path_memo *memo)
{
    address_map_free(&memo->habits);
}
