/*
 * A watchpoint fires in the middle of the interpreter's work, when a dict may be half moved. So
 * what a dict holds is believed only while its entries add up to its length. Until they do, the
 * words that finish such a move are watched instead.
 */
#include "command/debugger/watch.h"

#include "object/attributes/attribute.h"
#include "object/children.h"
#include "object/instance.h"
#include "object/string.h"
#include "object/text/repr.h"

/* One look at the holder. */
struct look {
    struct python *python;
    struct watch *watch;
    struct object holder;
    struct member_value value;
    bool is_settled;
    size_t word_count;
};

static void add_word(struct look *look, address_t address)
{
    uint64_t *words = look->watch->state.words;
    for (size_t i = look->word_count++; i < OBHEAD_WATCH_WORDS; i++)
        words[i] = address & -(address_t)WORD;
}

/* Untracking or freeing an object writes to the first word of its block. Unlike the reference
 * count, that is seldom written to while it lives. */
static bool add_death_word(struct look *look)
{
    struct prefix prefix;
    if (!object_prefix(look->python, look->holder, &prefix))
        return false;
    add_word(look, look->holder.address - prefix.preheader - prefix.gc_head);
    return true;
}

static address_t table_word(const struct layout *layout, address_t dict)
{
    return dict + (layout->dict.table.present ? layout->dict.table : layout->dict.keys).offset;
}

/* The word that an insertion or a deletion writes to. */
static address_t length_word(const struct look *look, const struct dict_place *place)
{
    const struct layout *layout = look->python->layout;
    if (place->dict)
        return place->dict + layout->dict.used.offset;
    if (look->python->features.values == VALUES_INLINE)
        return place->values + layout->dict_values.size.offset;
    return place->values + VALUES_COUNT_AT;
}

static void await_dict(struct look *look, const struct dict_place *place)
{
    const struct layout *layout = look->python->layout;
    address_t keys = 0;
    add_word(look, table_word(layout, place->dict));
    add_word(look, length_word(look, place));
    if (layout->dict.values.present)
        add_word(look, place->dict + layout->dict.values.offset);
    if (read_field(look->python, place->dict, layout->dict.keys, &keys) && keys)
        add_word(look, keys + layout->dict_keys.entry_count.offset);
}

/* False unless all entries are there. */
static bool find_entry(struct look *look, struct dict_cursor *cursor, struct dict_entry *found)
{
    const char *name = watch_name(look->watch);
    uint64_t count = 0;
    for (struct dict_entry entry; dict_next(cursor, &entry); count++) {
        bool equal = false;
        if (string_equals(look->python, entry.key, name, strlen(name), &equal) && equal)
            *found = entry;
    }
    return !cursor->failed && count == cursor->length;
}

/* The states that add up and are still not final. */
static bool is_passing(struct look *look, const struct dict_place *place,
                       const struct dict_cursor *cursor, const struct dict_entry *found)
{
    struct watch *watch = look->watch;
    const struct python *python = look->python;
    bool is_lost = watch->value.repr.length && !found->value;
    /* The values are given up before the dict that took them over is stored. */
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

static bool look_in_dict(struct look *look)
{
    struct python *python = look->python;
    struct watch *watch = look->watch;
    struct dict_place place;
    struct dict_cursor cursor = {0};
    struct dict_entry found = {0};
    if (!instance_dict_place(python, look->holder, &place))
        return false;
    if (place.kind == OBHEAD_DICT_NONE)
        return fail(ERROR_NOT_FOUND,
                    "there is no attribute '%s' and no __dict__ to put one in; "
                    "`obhead attrs` lists the attributes",
                    watch_name(watch));

    /* A class keeps its dict for life, and a watchpoint is scarce. */
    bool keeps_dict =
        look->holder.type->kind_id == KIND_TYPE || look->holder.type->kind_id == KIND_MODULE;
    if (place.dict != watch->dict && python->features.python2)
        watch->table = 0;
    look->is_settled = instance_open_entries(python, look->holder, &place, &cursor) &&
                       find_entry(look, &cursor, &found) &&
                       !is_passing(look, &place, &cursor, &found);
    if (look->is_settled) {
        look->value.object = found.value;
        watch->table = cursor.entries;
        watch->dict = place.dict;
    } else if (place.dict) {
        await_dict(look, &place);
        return true;
    }

    if (look->is_settled && found.value)
        add_word(look, found.location);
    else if (place.dict || place.values)
        add_word(look, length_word(look, &place));
    if (place.dict)
        add_word(look, table_word(python->layout, place.dict));
    if (!keeps_dict)
        add_word(look, look->holder.address + place.offset);
    return add_death_word(look);
}

static bool look_at_attribute(struct look *look)
{
    const char *name = watch_name(look->watch);
    CLEANUP(attribute_list_free) struct attribute_list list = {0};
    struct watch *watch = look->watch;
    if (!watch->is_started) {
        if (!attribute_list_make(look->python, look->holder, name, &list))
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
        return look_in_dict(look);
    look->is_settled = true;
    add_word(look, look->holder.address + watch->member.offset);
    return member_get(look->python, look->holder.address, &watch->member, &look->value) &&
           add_death_word(look);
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

    /* The old value may have changed within, and is released only after the write. */
    struct object alive;
    if (old.object && object_open(python, old.object, &alive) &&
        !describe(python, &(struct member_value){.object = old.object}, &watch->previous))
        return false;
    return describe(python, value, &watch->value);
}

bool watch_update(struct python *python, struct watch *watch)
{
    struct look look = {.python = python, .watch = watch};
    if (watch->state.has_ended)
        return true;
    if (!object_open(python, watch->holder, &look.holder)) {
        if (!error_is_damage())
            return false;
        watch->state.has_ended = true;
        watch->state.changes++;
        add_word(&look,
                 python->type_type + python->layout->type.basicsize.offset); /* never written */
        return true;
    }
    if (!look_at_attribute(&look) || (look.is_settled && !note_value(python, watch, &look.value)))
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
