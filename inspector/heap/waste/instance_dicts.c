#include "heap/waste/instance_dicts.h"

#include "base/hash.h"
#include "heap/size.h"
#include "object/attributes/attribute.h"
#include "object/instance.h"
#include "object/string.h"

enum {
    MOST_SLOTS = 1024 /* a class with more attribute names uses them as data */
};

struct class_usage {
    bool needs_dict;
    bool has_weak_references;
    uint64_t bare_size;         /* of an instance with no __dict__, and no slots added */
    uint64_t weak_list_size;    /* what a slot for weak references would add to that */
    address_t shared_keys;      /* whose names have been added */
    struct address_map strings; /* the keys seen, by address */
    struct address_map names;   /* the same, by the hash of their text */
};

/* Slots do not remove a __dict__ that a C base has, or that a class lists among its own slots. */
static void examine_class(struct python *python, const struct heap_object *found,
                          struct class_usage *usage)
{
    const struct layout *layout = python->layout;
    const struct type *type = found->object.type;
    const struct type *base = type;
    const struct type *first_with_dict = type;
    for (; base && !type_is_from_c(python, base); base = base->base)
        first_with_dict = base->dictoffset || base->has_managed_dict ? base : first_with_dict;
    usage->weak_list_size = type->has_managed_weaklist ? PREHEADER_SIZE : WORD;
    usage->bare_size = type->prefix.gc_head + layout->object.shape.size;
    if (found->profile->is_classic)
        return;

    address_t slots = 0;
    usage->needs_dict =
        !base || base->dictoffset || base->has_managed_dict ||
        !read_field(python, first_with_dict->address, layout->heap_type.slots, &slots) || slots;
    if (usage->needs_dict)
        return;
    bool adds_weak_list = type->weaklistoffset > 0 && !base->weaklistoffset;
    usage->bare_size = type->prefix.gc_head + type->basicsize -
                       (type->dictoffset && !type->has_managed_dict ? WORD : 0) -
                       (adds_weak_list ? WORD : 0);
    if (base->weaklistoffset > 0)
        usage->weak_list_size = 0;
}

static struct class_usage *usage_of(struct instance_dicts *classes, struct worker *worker,
                                    const struct heap_object *found, address_t class)
{
    struct address_map *map = &classes->workers[worker->index].by_class;
    struct class_usage *usage = address_map_get(map, class);
    if (usage || !(usage = allocate_zeroed(sizeof *usage)))
        return usage;
    examine_class(worker->python, found, usage);
    if (address_map_put(map, class, usage))
        return usage;
    free(usage);
    return NULL;
}

/* A descriptor that keeps its value in the __dict__ under its own name would lose its place to the
 * slot. The fields of ORMs' models and cached_property do that. */
static bool check_descriptors(struct python *python, struct object instance, const char *name,
                              struct class_usage *usage)
{
    CLEANUP(attribute_list_free) struct attribute_list list = {0};
    if (!attribute_list_make(python, instance, name, &list))
        return false;
    vector_for_each (attribute, &list.attributes)
        usage->needs_dict |= attribute->storage == OBHEAD_STORAGE_DESCRIPTOR;
    return true;
}

/* A subclass of tuple or int can have only empty __slots__. */
static bool add_name(struct python *python, struct object instance, struct class_usage *usage,
                     address_t key)
{
    SCOPED_TEXT(name);
    struct object string;
    if (!object_open(python, key, &string) ||
        (is_string(string) && !string_append(python, key, &name)))
        return false;
    usage->needs_dict |=
        !is_string(string) || usage->names.count > MOST_SLOTS || instance.type->itemsize;
    uint64_t hash = hash_bytes(0, text_string(&name), name.length);
    return (address_map_get(&usage->names, hash) ||
            (check_descriptors(python, instance, text_string(&name), usage) &&
             address_map_put(&usage->names, hash, usage))) &&
           (usage->strings.count > MOST_SLOTS || address_map_put(&usage->strings, key, usage));
}

/* Shared keys have the names of all the instances that use them, so they are read only once. */
static bool add_names(struct python *python, struct object instance, struct class_usage *usage,
                      struct dict_cursor *cursor)
{
    if (cursor->values && cursor->keys == usage->shared_keys)
        return true;
    if (cursor->values && !dict_open_keys(python, usage->shared_keys = cursor->keys, cursor))
        return false;
    for (struct dict_entry entry; !usage->needs_dict && dict_next(cursor, &entry);) {
        if (!address_map_get(&usage->strings, entry.key) &&
            !add_name(python, instance, usage, entry.key))
            return false;
    }
    return !cursor->failed;
}

/* Measures the instance without any items, and with its __dict__ unless that is shared. */
static bool measure(struct worker *worker, const struct heap_object *found,
                    const struct dict_place *place, struct class_usage *usage, uint64_t *bytes)
{
    struct python *python = worker->python;
    int64_t weak_list = object_weaklist_offset(found->object);
    address_t first_weak_reference = 0;
    struct dict_cursor cursor;
    struct heap_object dict;
    uint64_t dict_bytes = 0;
    if (!instance_open_entries(python, found->object, place, &cursor) ||
        !add_names(python, found->object, usage, &cursor) ||
        !size_of_object(worker, found, bytes) ||
        (weak_list &&
         !read_word(python, found->object.address + weak_list, &first_weak_reference)) ||
        (place->dict && !heap_object_open(worker, place->dict, &dict)) ||
        (place->dict && heap_refcount(python, &dict).count == 1 &&
         !size_of_object(worker, &dict, &dict_bytes)))
        return false;
    usage->has_weak_references |= first_weak_reference != 0;
    if (found->object.type->itemsize)
        *bytes = found->profile->prefix + found->object.type->basicsize;
    *bytes += dict_bytes;
    return true;
}

bool instance_dicts_note(struct instance_dicts *classes, struct worker *worker,
                         const struct heap_object *found, struct savings *savings, address_t *dict)
{
    const struct type *type = found->object.type;
    struct dict_place place;
    uint64_t bytes = 0;
    *dict = 0;
    if (!type->dictoffset && !type->has_managed_dict && !found->profile->is_classic)
        return true;
    address_t class = class_address_of(worker->python, found);
    struct class_usage *usage = usage_of(classes, worker, found, class);
    if (!usage || !instance_dict_place(worker->python, found->object, &place))
        return heap_recover_object(worker->heap);
    *dict = place.dict;
    if (usage->needs_dict)
        return true;
    if (!measure(worker, found, &place, usage, &bytes))
        return heap_recover_object(worker->heap);
    struct saving *saving = savings_get(savings, worker, WASTE_INSTANCE_DICTS, class);
    return saving && saving_add(saving, found->id, bytes);
}

bool instance_dicts_settle(const struct instance_dicts *classes, struct saving *saving)
{
    CLEANUP(address_map_free) struct address_map names = {0};
    uint64_t size = 0;
    for (size_t worker = 0; worker < MAX_WORKERS; worker++) {
        struct class_usage *usage =
            address_map_get(&classes->workers[worker].by_class, saving->class);
        if (!usage)
            continue;
        if (usage->needs_dict)
            saving->bytes = 0;
        size = max_u64(size, usage->bare_size + usage->has_weak_references * usage->weak_list_size);
        for (size_t i = 0; i < usage->names.capacity; i++) {
            if (usage->names.entries[i].value &&
                !address_map_put(&names, usage->names.entries[i].key, usage))
                return false;
        }
    }
    saving->bytes -= min_u64(saving->bytes, saving->count * (size + names.count * WORD));
    return true;
}

void instance_dicts_free(struct instance_dicts *classes)
{
    for (size_t worker = 0; worker < MAX_WORKERS; worker++) {
        struct address_map *map = &classes->workers[worker].by_class;
        for (size_t i = 0; i < map->capacity; i++) {
            struct class_usage *usage = map->entries[i].value;
            if (usage) {
                address_map_free(&usage->strings);
                address_map_free(&usage->names);
            }
            free(usage);
        }
        address_map_free(map);
    }
}
