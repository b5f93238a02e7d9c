#include "heap/path_memo.h"

#include "object/attributes/lookup.h"
#include "object/attributes/path.h"
#include "object/instance.h"

/* The result of a full lookup of one step, for all instances of one type. */
struct cached_step {
    const char *name;
    size_t length;
    uint64_t slot;      /* the offset, if the name is one of __slots__ */
    bool asks_instance; /* nothing in the class comes before an instance's own entry */
    bool is_proved;     /* a lookup has ended at such an entry */
    address_t key;      /* of the latest such entry; most instances share this string */

    /* The value of the rest of the path, for an instance that has no entry of its own. */
    bool knows_default;
    struct member_value default_value;
};

static bool look_up_step(struct python *python, struct object object, struct cached_step *step)
{
    CLEANUP(attribute_list_free) struct attribute_list list = {0};
    CLEANUP(lookup_free) struct lookup lookup = {0};
    enum kind_id kind = object.type->kind_id;
    /* These look in a class or a function that differs from one instance to the next. */
    if (is_class(object) || kind == KIND_CLASSIC_INSTANCE || kind == KIND_METHOD)
        return true;
    if (!attribute_list_make(python, object, step->name, &list) ||
        !lookup_get(python, object, step->name, &lookup))
        return false;
    if (kind != KIND_PLAIN && lookup.outcome != OUTCOME_MISSING)
        return true;
    step->asks_instance = true;
    vector_for_each (attribute, &list.attributes) {
        if (attribute->from_type && (attribute->intercepts || !attribute->entry.type))
            step->asks_instance = false;
        if (attribute->storage == OBHEAD_STORAGE_SLOT && attribute->location == lookup.location &&
            lookup.outcome != OUTCOME_RUNS_CODE)
            step->slot = attribute->location - object.address;
    }
    return true;
}

/* Returns the cached lookup of the step `.name` at `path[at]`; NULL on failure. */
static struct cached_step *find_step(struct path_memo *memo, struct python *python,
                                     struct object object, size_t at)
{
    uint64_t key = hash_mix(at, object.type->address);
    struct cached_step *step = address_map_get(&memo->steps, key);
    if (step || !(step = arena_alloc(&python->arena, 1, sizeof *step)))
        return step;
    step->length = identifier_length(memo->path + at + 1);
    step->name = arena_copy(&python->arena, memo->path + at + 1, step->length);
    return step->name && (!step->length || look_up_step(python, object, step)) &&
                   address_map_put(&memo->steps, key, step)
               ? step
               : NULL;
}

static bool find_entry(struct dict_cursor *cursor, struct cached_step *step,
                       struct dict_entry *entry)
{
    uint64_t start = cursor->position;
    while (step->key && dict_next(cursor, entry)) {
        if (entry->key == step->key)
            return true;
    }
    cursor->position = start;
    if (!dict_find_rest(cursor, step->name, entry))
        return false;
    step->key = entry->value ? entry->key : step->key;
    return true;
}

/* Finds the instance's own entry. Clears `asks_instance` if the class's lookup ends elsewhere. */
static bool find_own_entry(struct python *python, struct object object, struct cached_step *step,
                           struct dict_entry *entry)
{
    struct dict_place place;
    struct dict_cursor cursor;
    if (!instance_dict_place(python, object, &place) ||
        !instance_open_entries(python, object, &place, &cursor) ||
        !find_entry(&cursor, step, entry))
        return false;
    if (!entry->value || step->is_proved)
        return true;
    CLEANUP(lookup_free) struct lookup lookup = {0};
    if (!lookup_get(python, object, step->name, &lookup))
        return false;
    step->is_proved = step->asks_instance =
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
        struct cached_step *step = NULL;
        if (!object_open(python, address, &object) ||
            !(step = find_step(memo, python, object, at)) ||
            (step->slot && !read_word(python, address + step->slot, &entry.value)) ||
            (step->asks_instance && !find_own_entry(python, object, step, &entry)))
            return false;
        if (!step->slot && !step->asks_instance)
            break;
        if (step->asks_instance && !entry.value) {
            step->knows_default =
                step->knows_default || follow_rest(memo, python, address, at, &step->default_value);
            *value = step->default_value;
            return step->knows_default;
        }
        address = entry.value;
        at += 1 + step->length;
    }
    return !address || follow_rest(memo, python, address, at, value);
}

void path_memo_free(struct path_memo *memo)
{
    address_map_free(&memo->steps);
}
