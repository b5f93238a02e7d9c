#include "object/types/type_profile.h"

#include "object/children.h"
#include "object/instance.h"
#include "object/string.h"
#include "object/types/subclasses.h"

struct reading {
    struct profiler *profiler;
    struct python *python;
    const struct class *class;
    struct type_profile *profile;
    class_list order;
};

/* Call this after a failure. Notes damage in the target, and returns false for any other cause. */
static bool survive(struct profiler *profiler)
{
    const char *reason =
        error_is_damage() ? arena_printf(&profiler->arena, "%s", error_last()->message) : NULL;
    return reason && vector_push(&profiler->damage, reason);
}

static bool keep_text(struct reading *reading, const struct text *text, struct text *kept)
{
    *kept =
        (struct text){.bytes = text_keep(text, &reading->profiler->arena), .length = text->length};
    return kept->bytes != NULL;
}

static bool save_ref(struct reading *reading, address_t address, struct kept_ref *ref)
{
    struct profiler *profiler = reading->profiler;
    return kept_ref_make(reading->python, address, REPR_BRIEF, &profiler->arena, ref) &&
           (!ref->damage || vector_push(&profiler->damage, ref->damage));
}

static bool read_identity(struct reading *reading)
{
    struct python *python = reading->python;
    struct type_profile *profile = reading->profile;
    const struct type *type = profile->type;
    profile->name = class_name(python, reading->class);
    profile->origin = !type                             ? ORIGIN_CLASSIC
                      : !(type->flags & TYPE_FLAG_HEAP) ? ORIGIN_STATIC
                      : type_is_from_c(python, type)    ? ORIGIN_SPEC
                                                        : ORIGIN_CLASS;
    if (!type || view_get(type->view, python->layout->object.type))
        return save_ref(reading, reading->class->address, &profile->object);

    SCOPED_TEXT(repr);
    text_printf(&repr, "<class '%s', not ready>", profile->name);
    profile->object.address = type->address;
    return keep_text(reading, &repr, &profile->object.repr);
}

static bool read_metatypes(struct reading *reading)
{
    struct python *python = reading->python;
    address_t address = reading->class->address;
    for (unsigned depth = 0; depth < MAX_METATYPE_DEPTH; depth++) {
        if (!read_field(python, address, python->layout->object.type, &address))
            return false;
        if (!address)
            break;
        const struct type *metatype = type_at(python, address);
        if (!metatype || !vector_push(&reading->profile->metatypes, type_name(python, metatype)))
            return false;
        if (address == python->type_type)
            break;
    }
    return true;
}

static bool name_classes(struct python *python, const class_list *classes, name_list *names)
{
    vector_for_each (class, classes) {
        if (!vector_push(names, class_name(python, class)))
            return false;
    }
    return true;
}

static bool read_bases(struct reading *reading)
{
    CLEANUP(vector_free) class_list bases = {0};
    return (class_bases(reading->python, reading->class, &bases) || survive(reading->profiler)) &&
           name_classes(reading->python, &bases, &reading->profile->bases);
}

static bool read_order(struct reading *reading)
{
    return (class_resolution_order(reading->python, reading->class, &reading->order) ||
            survive(reading->profiler)) &&
           name_classes(reading->python, &reading->order, &reading->profile->mro);
}

static bool read_base_chain(struct reading *reading)
{
    struct python *python = reading->python;
    struct type_profile *profile = reading->profile;
    const struct type *last = profile->type;
    const struct type *base = type_at(python, view_get(last->view, python->layout->type.base));
    profile->base = base ? type_name(python, base) : NULL;
    while (last->base)
        last = last->base;
    if (!last->base_is_damaged)
        return true;

    address_t next = view_get(last->view, python->layout->type.base);
    const struct type *again = type_at(python, next);
    struct arena *arena = &reading->profiler->arena;
    profile->base_damage =
        again ? arena_printf(arena, "tp_base of %s leads back to %s, in a cycle",
                             type_name(python, last), type_name(python, again))
              : arena_printf(arena, "tp_base of %s is " ADDRESS ", where no type can be read",
                             type_name(python, last), next);
    return profile->base_damage && fail(ERROR_CORRUPT, "%s", profile->base_damage);
}

static bool read_doc(struct reading *reading)
{
    struct python *python = reading->python;
    struct type_profile *profile = reading->profile;
    address_t address = view_get(profile->type->view, python->layout->type_tables.doc);
    if (!address || (profile->doc = read_kept_c_string(python, address)))
        return true;
    /* Unlike a name, a docstring may well be longer than the limit. */
    const uint8_t *start =
        error_last()->code == ERROR_CORRUPT ? read_bytes(python, address, MAX_C_STRING) : NULL;
    profile->doc = start ? arena_copy(&reading->profiler->arena, start, MAX_C_STRING) : NULL;
    profile->doc_is_cut = profile->doc != NULL;
    return profile->doc != NULL;
}

static bool add_fields(struct reading *reading, const struct c_struct *declaration)
{
    for (size_t i = 0; i < declaration->member_count; i++) {
        const struct c_member *member = &declaration->members[i];
        struct field place = {.offset = member->offset,
                              .size = member->size,
                              .bit_shift = member->bit_shift,
                              .bit_width = member->bit_width,
                              .is_signed = member->holds == C_SIGNED};
        struct profile_field field = {.member = member};
        /* Python 2 declares the header's fields inside each struct. */
        if (member->holds == C_FUNCTION || member->holds == C_STRUCT || member->element_size ||
            member->offset < reading->python->layout->var_object.shape.size)
            continue;
        if (!read_field(reading->python, reading->class->address, place, &field.value) ||
            !vector_push(&reading->profile->fields, field))
            return false;
    }
    return true;
}

static bool read_fields(struct reading *reading)
{
    const struct layout *layout = reading->python->layout;
    return add_fields(reading, layout->type.shape.declaration) &&
           (!(reading->profile->type->flags & TYPE_FLAG_HEAP) ||
            add_fields(reading, layout->heap_type.shape.declaration));
}

static bool save_callee(struct reading *reading, const struct slot_callee *callee,
                        struct profile_callee *saved)
{
    SCOPED_TEXT(file);
    saved->dunder = callee->dunder;
    saved->owner = class_name(reading->python, callee->owner);
    return save_ref(reading, callee->method.address, &saved->method) &&
           callee_source(reading->python, callee->method, &file, &saved->line) &&
           (!file.length || (saved->file = text_keep(&file, &reading->profiler->arena)));
}

static bool trace(struct reading *reading, struct profile_slot *slot)
{
    struct profiler *profiler = reading->profiler;
    CLEANUP(filled_slot_free)
    struct filled_slot filled = {.slot = slot->slot, .function = slot->function};
    if (!slot_trace(&profiler->tracer, reading->class->type, &reading->order, &filled))
        return false;
    slot->from = type_name(reading->python, filled.from);
    slot->is_inherited = filled.from != reading->class->type;
    slot->dispatches = filled.dispatches;
    slot->serves = filled.serves;
    slot->callees = arena_alloc(&profiler->arena, filled.callees.count, sizeof *slot->callees);
    vector_for_each (callee, &filled.callees) {
        if (!slot->callees || !save_callee(reading, callee, &slot->callees[slot->callee_count]))
            return false;
        slot->callee_count++;
    }
    return true;
}

static bool read_slots(struct reading *reading)
{
    vector_for_each (slot, &reading->profiler->tracer.table.slots) {
        struct profile_slot saved = {.slot = slot};
        bool is_whole = slot_read(reading->python, reading->class->type, slot, &saved.function) &&
                        (!saved.function || trace(reading, &saved));
        if ((!is_whole && !survive(reading->profiler)) ||
            (saved.function && !vector_push(&reading->profile->slots, saved)))
            return false;
    }
    return true;
}

static bool read_methods(struct reading *reading)
{
    return definitions_of_methods(reading->python, reading->class->type,
                                  &reading->profile->methods);
}

/* Reads the whole table: the type's own list leaves out the entries that only declare an offset. */
static bool read_members(struct reading *reading)
{
    address_t table = view_get(reading->class->type->view, reading->python->layout->type.members);
    return member_read_table(reading->python, table, &reading->profile->members);
}

static bool read_getsets(struct reading *reading)
{
    return definitions_of_getsets(reading->python, reading->class->type,
                                  &reading->profile->getsets);
}

static bool defines(const definition_list *list, const struct text *name)
{
    vector_for_each (definition, list) {
        if (text_equals(name, definition->name))
            return true;
    }
    return false;
}

/* A module may also put descriptors into the dict by hand, which are in no table. */
static bool wraps_c(struct reading *reading, const struct text *name, address_t value)
{
    struct python *python = reading->python;
    struct object object;
    address_t owner = 0;
    if (!object_open(python, value, &object))
        return false;
    enum kind_id kind = object.type->kind_id;
    return (kind == KIND_SLOT_WRAPPER || kind == KIND_MEMBER_DESCRIPTOR ||
            (kind == KIND_METHOD_DESCRIPTOR && defines(&reading->profile->methods, name)) ||
            (kind == KIND_GETSET_DESCRIPTOR && defines(&reading->profile->getsets, name))) &&
           read_field(python, value, python->layout->member_descriptor.owner, &owner) &&
           owner == reading->class->address;
}

static bool save_key(struct reading *reading, address_t key, struct profile_entry *entry)
{
    SCOPED_TEXT(characters);
    struct object object;
    struct kept_ref ref;
    if (object_open(reading->python, key, &object) && is_string(object) &&
        string_append(reading->python, key, &characters))
        return keep_text(reading, &characters, &entry->name);
    if (!save_ref(reading, key, &ref))
        return false;
    entry->name = ref.repr;
    entry->name_is_repr = true;
    return true;
}

static bool read_dict(struct reading *reading)
{
    struct type_profile *profile = reading->profile;
    struct dict_cursor cursor;
    struct dict_entry entry;
    profile->dict = reading->class->dict;
    profile->dict_is_per_interpreter =
        profile->type &&
        profile->dict != view_get(profile->type->view, reading->python->layout->type.dict);
    if (!profile->dict)
        return true;
    if (!dict_open(reading->python, profile->dict, &cursor))
        return false;
    while (dict_next(&cursor, &entry)) {
        struct profile_entry saved = {0};
        if (!save_key(reading, entry.key, &saved) || !save_ref(reading, entry.value, &saved.value))
            return false;
        saved.wraps_c = wraps_c(reading, &saved.name, entry.value);
        if (!vector_push(&profile->entries, saved))
            return false;
    }
    return !cursor.failed;
}

static bool read_shared_keys(struct reading *reading)
{
    struct type_profile *profile = reading->profile;
    struct dict_cursor cursor;
    struct dict_entry entry;
    if (!instance_shared_keys(reading->python, profile->type, &profile->shared_keys))
        return false;
    if (!profile->shared_keys)
        return true;
    if (!dict_open_keys(reading->python, profile->shared_keys, &cursor))
        return false;
    while (dict_next(&cursor, &entry)) {
        struct profile_entry saved;
        if (!save_key(reading, entry.key, &saved) ||
            !vector_push(&profile->shared_names, saved.name.bytes))
            return false;
    }
    return !cursor.failed;
}

/* Runs each step of the profile, even if damage has ended an earlier one. */
static bool take_steps(struct reading *reading)
{
    static const struct {
        bool (*read)(struct reading *reading);
        bool needs_type;
    } steps[] = {
        {read_identity, false},   {read_metatypes, false}, {read_bases, false},
        {read_order, false},      {read_base_chain, true}, {read_doc, true},
        {read_fields, true},      {read_slots, true},      {read_methods, true},
        {read_members, true},     {read_getsets, true},    {read_dict, false},
        {read_shared_keys, true},
    };
    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        if ((reading->class->type || !steps[i].needs_type) && !steps[i].read(reading) &&
            !survive(reading->profiler))
            return false;
    }
    return true;
}

bool profiler_start(struct profiler *profiler, struct python *python)
{
    profiler->python = profiler->tracer.python = python;
    return slot_table_read(python, &profiler->tracer.table) || survive(profiler);
}

bool profiler_add(struct profiler *profiler, const struct class *class)
{
    if (!vector_push(&profiler->profiles, (struct type_profile){.type = class->type}))
        return false;
    struct reading reading = {.profiler = profiler,
                              .python = profiler->python,
                              .class = class,
                              .profile = &profiler->profiles.items[profiler->profiles.count - 1]};
    bool was_read = take_steps(&reading);
    vector_free(&reading.order);
    return was_read;
}

bool profiler_add_descendants(struct profiler *profiler, const struct type *type, uint64_t limit,
                              size_t *omitted)
{
    CLEANUP(type_list_free) struct type_list list = {0};
    if (!subclasses_all(profiler->python, type, &list))
        return false;
    size_t count = min_u64(list.types.count - 1, limit);
    *omitted = list.types.count - 1 - count;
    for (size_t i = 1; i <= count; i++) {
        struct class class = {.address = list.types.items[i]->address, .type = list.types.items[i]};
        if ((!type_dict(profiler->python, class.type, &class.dict) && !survive(profiler)) ||
            !profiler_add(profiler, &class))
            return false;
    }
    return true;
}

void profiler_free(struct profiler *profiler)
{
    vector_for_each (profile, &profiler->profiles) {
        void *vectors[] = {&profile->metatypes,   &profile->bases,   &profile->mro,
                           &profile->fields,      &profile->slots,   &profile->methods,
                           &profile->members,     &profile->getsets, &profile->entries,
                           &profile->shared_names};
        for (size_t i = 0; i < COUNT_OF(vectors); i++)
            vector_free(vectors[i]);
    }
    vector_free(&profiler->profiles);
    vector_free(&profiler->damage);
    slot_tracer_free(&profiler->tracer);
    arena_free(&profiler->arena);
}
