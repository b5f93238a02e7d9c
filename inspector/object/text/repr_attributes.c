/*
 * Prints an instance's attributes. If they do not all fit, each gets an equal share of the budget,
 * and what a short one does not need goes to the others.
 */
#include "object/identifier.h"
#include "object/instance.h"
#include "object/known/known_class.h"
#include "object/text/printer.h"
#include "object/types/c_fields.h"
#include "object/types/c_value.h"

enum {
    SHORT_VALUE = 40, /* the bytes of a value that cutting would hardly shorten */
    TINY_VALUE = 6,   /* the room that an attribute must leave for its value, to be considered */
    SMALLEST_SHARE = 20,
    MAX_ROUNDS = 4,
};

struct entry {
    address_t key; /* 0 if `name` has the name */
    const char *name;
    struct member_value value;

    size_t share;    /* of the budget, once the value is known to fit in it; else 0 */
    size_t reserved; /* for the name, and for the value or for what it takes beyond its share */
};

struct listing {
    struct printer *printer;
    struct object object;

    /* It is called for each attribute, until it fails or sets `is_cut`. */
    bool (*take)(struct listing *listing, struct entry *entry);
    bool is_cut;

    uint64_t count;       /* of the arguments that have been printed */
    size_t longest_value; /* among them */
    size_t room;          /* for the entries that are yet to be collected */
    VECTOR(struct entry) entries;
};

static bool list_dict_entries(struct listing *listing)
{
    struct python *python = listing->printer->python;
    struct dict_place place;
    struct dict_cursor cursor;
    if (!instance_dict_place(python, listing->object, &place) ||
        !instance_open_entries(python, listing->object, &place, &cursor))
        return false;
    for (struct dict_entry each; !listing->is_cut && dict_next(&cursor, &each);) {
        if (!listing->take(listing, &(struct entry){.key = each.key, .value.object = each.value}))
            return false;
    }
    return !cursor.failed;
}

static bool take_if_set(struct listing *listing, struct entry *entry)
{
    return (!entry->value.object && !entry->value.repr) || listing->take(listing, entry);
}

static bool list_members(struct listing *listing, const struct type *owner)
{
    for (size_t i = 0; i < owner->member_count && !listing->is_cut; i++) {
        const struct member *member = &owner->members[i];
        struct entry entry = {.name = member->name};
        if (!owner->has_slots && is_dunder(member->name, strlen(member->name)))
            continue;
        if (!member_get(listing->printer->python, listing->object.address, member, &entry.value) ||
            !take_if_set(listing, &entry))
            return false;
    }
    return true;
}

static bool list_c_fields(struct listing *listing)
{
    struct python *python = listing->printer->python;
    const struct c_fields *fields = c_fields_of(python, listing->object.type);
    for (size_t i = 0; fields && i < fields->count && !listing->is_cut; i++) {
        const struct c_member *member = &fields->items[i].member;
        struct entry entry = {.name = member->name};
        if (!c_value_get(python, listing->object.address, member, &entry.value) ||
            !take_if_set(listing, &entry))
            return false;
    }
    return fields != NULL;
}

static bool list_attributes(struct listing *listing)
{
    struct python *python = listing->printer->python;
    listing->is_cut = false;
    if (!list_dict_entries(listing))
        return false;
    for (const struct type *owner = listing->object.type; owner; owner = owner->base) {
        if (!list_members(listing, owner))
            return false;
    }
    /* DWARF is not worth reading for fields that would not be shown, or that a summary replaces. */
    return listing->is_cut || !listing->printer->budget.bytes ||
           known_class_of(python, listing->object.type) || list_c_fields(listing);
}

/* Only an identifier goes without quotes: "a=1, b" must not pass for two attributes. */
static bool print_key(struct printer *printer, address_t key)
{
    struct python *python = printer->python;
    struct text *out = printer->out;
    size_t start = out->length;
    struct object object;
    struct characters name;
    if (object_open(python, key, &object) && is_string(object) &&
        string_characters(python, object, &name) && name.length && name.length <= MAX_C_STRING &&
        string_append_characters(python, &name, out) &&
        start + identifier_length(text_string(out) + start) == out->length)
        return true;
    text_truncate(out, start);
    return print_value(printer, key);
}

static bool print_label(struct printer *printer, const struct entry *entry)
{
    return (entry->name ? print_text(printer, entry->name) : print_key(printer, entry->key)) &&
           print_text(printer, "=");
}

static bool print_entry_value(struct printer *printer, const struct entry *entry)
{
    return entry->value.repr ? print_text(printer, entry->value.repr)
                             : print_value(printer, entry->value.object);
}

static bool print_in_share(struct printer *printer, const struct entry *entry, size_t share)
{
    size_t limit = printer->budget.bytes;
    printer->budget.bytes = printer_position(printer) + share;
    bool printed = print_entry_value(printer, entry);
    printer->budget.bytes = limit;
    return printed;
}

/* Gives the attribute all that is left of the budget. */
static bool print_entry(struct listing *listing, struct entry *entry)
{
    struct printer *printer = listing->printer;
    listing->is_cut = !print_next_item(printer, &listing->count);
    if (listing->is_cut || !print_label(printer, entry))
        return listing->is_cut;
    size_t start = printer_position(printer);
    bool printed = print_entry_value(printer, entry);
    listing->longest_value = max_u64(listing->longest_value, printer_position(printer) - start);
    return printed;
}

/* Removes the text of a trial, and returns its length. */
static size_t take_back(struct printer *printer, size_t start)
{
    size_t length = printer_position(printer) - start;
    printer_rewind(printer, start);
    return length;
}

static bool measure_label(struct printer *printer, const struct entry *entry, size_t *length)
{
    size_t start = printer_position(printer);
    bool printed = print_text(printer, ", ") && print_label(printer, entry);
    *length = take_back(printer, start);
    return printed;
}

static bool collect_entry(struct listing *listing, struct entry *entry)
{
    if (!measure_label(listing->printer, entry, &entry->reserved))
        return false;
    listing->is_cut = listing->entries.count && entry->reserved + TINY_VALUE > listing->room;
    listing->room -= min_u64(listing->room, entry->reserved + TINY_VALUE);
    return listing->is_cut || vector_push(&listing->entries, *entry);
}

/* Returns the share of each value from `first` on that is not yet known to fit. */
static size_t equal_share(const struct listing *listing, const struct entry *first)
{
    size_t room = printer_room(listing->printer);
    size_t sharers = 0;
    for (; first < listing->entries.items + listing->entries.count; first++) {
        room -= min_u64(room, first->reserved);
        sharers += !first->share;
    }
    return max_u64(room / max_u64(sharers, 1), SMALLEST_SHARE);
}

/* Tries each value in an equal share. Those that fit leave more for the next round. */
static bool settle_shares(struct listing *listing)
{
    struct printer *printer = listing->printer;
    size_t start = printer_position(printer);
    for (unsigned round = 0, settled = 1; settled && round < MAX_ROUNDS; round++) {
        size_t share = equal_share(listing, listing->entries.items);
        if (share == SMALLEST_SHARE)
            break; /* There is nothing to give to the others. */
        settled = 0;
        vector_for_each (entry, &listing->entries) {
            if (entry->share)
                continue;
            printer->repr->is_cut = false;
            if (!measure_label(printer, entry, &entry->reserved) ||
                !print_in_share(printer, entry, share))
                return false;
            size_t length = take_back(printer, start);
            entry->share = length <= share || !printer->repr->is_cut ? share : 0;
            entry->reserved += entry->share ? length : length - share;
            settled += entry->share != 0;
        }
    }
    return true;
}

static bool print_in_shares(struct listing *listing)
{
    struct printer *printer = listing->printer;
    vector_for_each (entry, &listing->entries) {
        size_t share = entry->share ? entry->share : equal_share(listing, entry);
        if (!print_next_item(printer, &listing->count))
            return true;
        if (!print_label(printer, entry) || !print_in_share(printer, entry, share))
            return false;
    }
    return !listing->is_cut || (print_text(printer, ", ") && printer_cut(printer));
}

/*
 * Prints the attributes again from `start`, breadth first. It is not inlined, because its caller is
 * on the stack once for each level of nesting.
 */
__attribute__((noinline)) static bool print_again(struct listing *listing, unsigned inner_levels,
                                                  size_t start)
{
    struct printer *printer = listing->printer;
    struct repr *repr = printer->repr;
    size_t damage_length = repr->damage.length;
    printer_rewind(printer, start);
    listing->take = collect_entry;
    listing->room = printer_room(printer);
    bool is_planned = list_attributes(listing) && settle_shares(listing);
    text_truncate(&repr->damage, damage_length);
    repr->is_cut = true;
    printer->retrying_levels = inner_levels;
    return is_planned && print_in_shares(listing);
}

bool print_attributes(struct printer *printer, struct object object, uint64_t *count)
{
    struct listing listing = {
        .printer = printer, .object = object, .take = print_entry, .count = *count};
    size_t start = printer_position(printer);
    unsigned levels = printer->retrying_levels;
    printer->retrying_levels = 0;
    bool printed = list_attributes(&listing);
    if (printed && levels && printer->repr->is_cut &&
        printer_position(printer) > printer->budget.bytes && listing.longest_value > SHORT_VALUE) {
        listing.count = *count;
        printed = print_again(&listing, levels - 1, start);
    }
    printer->retrying_levels = levels;
    vector_free(&listing.entries);
    *count = listing.count;
    return printed || (error_is_damage() &&
                       (!print_next_item(printer, count) || printer_mark_damage(printer)));
}
