/*
 * A watchpoint fires in the middle of the interpreter's work, when a dict may be half moved. So
 * a dict is trusted only while its entries add up to its length. Until they do, the
 * words that finish such a move are watched instead.
 */
#include "object/attributes/watch.h"

#include "object/attributes/attribute.h"
#include "object/children.h"
#include "object/instance.h"
#include "object/string.h"
#include "object/text/repr.h"

/* The state of one reading of the attribute. */
struct reading {
    struct python *python;
    struct watch *watch;
    struct object holder;
    struct member_value value;
    bool is_settled;
    size_t word_count;
};

static void add_word(struct reading *reading, address_t address)
{
    uint64_t *words = reading->watch->state.words;
    for (size_t i = reading->word_count++; i < OBHEAD_WATCH_WORDS; i++)
        words[i] = address & -(address_t)WORD;
}

/* Untracking or freeing an object writes to the first word of its block. Unlike the reference
 * count, that word seldom changes while the object lives. */
static bool add_first_word(struct reading *reading)
{
    struct prefix prefix;
    if (!object_prefix(reading->python, reading->holder, &prefix))
        return false;
    add_word(reading, reading->holder.address - prefix.preheader - prefix.gc_head);
    return true;
}

static address_t table_word(const struct layout *layout, address_t dict)
{
    return dict + (layout->dict.table.present ? layout->dict.table : layout->dict.keys).offset;
}

/* Returns the word that an insertion or a deletion writes to. */
static address_t length_word(const struct reading *reading, const struct dict_place *place)
{
    const struct layout *layout = reading->python->layout;
    if (place->dict)
        return place->dict + layout->dict.used.offset;
    if (reading->python->features.values == VALUES_INLINE)
        return place->values + layout->dict_values.size.offset;
    return place->values + VALUES_COUNT_AT;
}

static void watch_dict_move(struct reading *reading, const struct dict_place *place)
{
    const struct layout *layout = reading->python->layout;
    address_t keys = 0;
    add_word(reading, table_word(layout, place->dict));
    add_word(reading, length_word(reading, place));
    if (layout->dict.values.present)
        add_word(reading, place->dict + layout->dict.values.offset);
    if (read_field(reading->python, place->dict, layout->dict.keys, &keys) && keys)
        add_word(reading, keys + layout->dict_keys.entry_count.offset);
}

/* Returns false unless the dict has all of its entries. */
static bool find_entry(struct reading *reading, struct dict_cursor *cursor,
                       struct dict_entry *found)
{
    const char *name = watch_name(reading->watch);
    uint64_t count = 0;
    for (struct dict_entry entry; dict_next(cursor, &entry); count++) {
        bool equal = false;
        if (string_equals(reading->python, entry.key, name, strlen(name), &equal) && equal)
            *found = entry;
    }
    return !cursor->failed && count == cursor->length;
}

/* Whether the dict is in the middle of a change although its entries match its length. */
static bool is_transient(struct reading *reading, const struct dict_place *place,
                         const struct dict_cursor *cursor, const struct dict_entry *found)
{
    struct watch *watch = reading->watch;
    const struct python *python = reading->python;
    bool is_lost = watch->value.repr.length && !found->value;
    /* An instance gives its values to a new dict before it stores that dict. */
    if (!place->dict)
        return is_lost && !place->values && !watch->dict;

    /* Python 2 takes a new table before it wipes it, then refills it and counts as it goes. */
    address_t small_table = place->dict + python->layout->dict.small_table.offset;
    if (!python->features.python2 || !watch->table || cursor->entries == watch->table ||
        (cursor->entries == small_table && (found->value || !cursor->length)))
        return false;
    bool is_new = cursor->entries != watch->unsettled_table;
    watch->unsettled_table = cursor->entries;
    return is_new || is_lost;
}

static bool read_from_dict(struct reading *reading)
{
    struct python *python = reading->python;
    struct watch *watch = reading->watch;
    struct dict_place place;
    struct dict_cursor cursor = {0};
    struct dict_entry found = {0};
    if (!instance_dict_place(python, reading->holder, &place))
        return false;
    if (place.kind == OBHEAD_DICT_NONE)
        return fail(ERROR_NOT_FOUND,
                    "there is no attribute '%s' and no __dict__ to put one in; "
                    "`obhead attrs` lists the attributes",
                    watch_name(watch));

    /* A class keeps its dict for life, and a watchpoint is scarce. */
    bool keeps_dict =
        reading->holder.type->kind_id == KIND_TYPE || reading->holder.type->kind_id == KIND_MODULE;
    if (place.dict != watch->dict && python->features.python2)
        watch->table = 0;
    reading->is_settled = instance_open_entries(python, reading->holder, &place, &cursor) &&
                          find_entry(reading, &cursor, &found) &&
                          !is_transient(reading, &place, &cursor, &found);
    if (reading->is_settled) {
        reading->value.object = found.value;
        watch->table = cursor.entries;
        watch->dict = place.dict;
    } else if (place.dict) {
        watch_dict_move(reading, &place);
        return true;
    }

    if (reading->is_settled && found.value)
        add_word(reading, found.location);
    else if (place.dict || place.values)
        add_word(reading, length_word(reading, &place));
    if (place.dict)
        add_word(reading, table_word(python->layout, place.dict));
    if (!keeps_dict)
        add_word(reading, reading->holder.address + place.offset);
    return add_first_word(reading);
}

static bool read_attribute(struct reading *reading)
{
    const char *name = watch_name(reading->watch);
    CLEANUP(attribute_list_free) struct attribute_list list = {0};
    struct watch *watch = reading->watch;
    if (!watch->is_started) {
        if (!attribute_list_make(reading->python, reading->holder, name, &list))
            return false;
        const struct attribute *winner = attribute_list_winner(&list);
        watch->is_member = winner && (winner->storage == OBHEAD_STORAGE_SLOT ||
                                      winner->storage == OBHEAD_STORAGE_MEMBER);
        if (winner && winner->intercepts && !watch->is_member)
            return fail(ERROR_UNSUPPORTED,
                        "'%s' is computed by code and stored nowhere; watch "
                        "an attribute that `obhead attrs` shows as stored",
                        name);
        if (watch->is_member)
            watch->member = winner->member;
        watch->member.name = name;
    }
    if (!watch->is_member)
        return read_from_dict(reading);
    reading->is_settled = true;
    add_word(reading, reading->holder.address + watch->member.offset);
    return member_get(reading->python, reading->holder.address, &watch->member, &reading->value) &&
           add_first_word(reading);
}

static bool describe(struct python *python, const struct member_value *value,
                     struct watched_value *described)
{
    CLEANUP(repr_free) struct repr repr = {0};
    if (value->object && !repr_make(python, value->object, REPR_BRIEF, &repr))
        return false;
    described->object = value->object;
    text_truncate(&described->repr, 0);
    text_append(&described->repr, value->repr ? value->repr : text_string(&repr.text));
    return text_check(&described->repr);
}

static bool note_value(struct python *python, struct watch *watch, const struct member_value *value)
{
    if (value->object == watch->value.object &&
        (value->object || text_equals(&watch->value.repr, value->repr ? value->repr : "")))
        return true;
    struct watched_value old = watch->value;
    watch->value = watch->previous;
    watch->previous = old;
    watch->state.changes += watch->is_started;

    /* The old value may have been mutated, and is released only after the write. */
    struct object alive;
    if (old.object && object_open(python, old.object, &alive) &&
        !describe(python, &(struct member_value){.object = old.object}, &watch->previous))
        return false;
    return describe(python, value, &watch->value);
}

bool watch_update(struct python *python, struct watch *watch)
{
    struct reading reading = {.python = python, .watch = watch};
    if (watch->state.has_ended)
        return true;
    if (!object_open(python, watch->holder, &reading.holder)) {
        if (!error_is_damage())
            return false;
        watch->state.has_ended = true;
        watch->state.changes++;
        add_word(&reading,
                 python->type_type + python->layout->type.basicsize.offset); /* never written */
        return true;
    }
    if (!read_attribute(&reading) ||
        (reading.is_settled && !note_value(python, watch, &reading.value)))
        return false;
    watch->is_started = true;
    return true;
}

void watch_free(struct watch *watch)
{
    text_free(&watch->path);
    text_free(&watch->value.repr);
    text_free(&watch->previous.repr);
}
