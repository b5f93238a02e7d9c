/* Prints an OrderedDict, and the views of any dict. */
#include "object/dict.h"
#include "object/library_facts.h"
#include "object/text/printer.h"

/* Finds values by key, and reads only as far into the dict as those keys require. */
struct value_finder {
    struct dict_cursor cursor;
    struct address_map *passed;
};

static bool find_value(struct value_finder *finder, address_t key, address_t *value)
{
    struct python *python = finder->cursor.python;
    const uint8_t *word = address_map_get(finder->passed, key);
    for (struct dict_entry entry; !word && dict_next(&finder->cursor, &entry);) {
        const uint8_t *found = read_bytes(python, entry.location, WORD);
        if (entry.key == key)
            word = found;
        else if (!found || !address_map_put(finder->passed, entry.key, (void *)found))
            return false;
    }
    if (word)
        *value = load_word(word);
    return word || (!finder->cursor.failed &&
                    fail_at(ERROR_CORRUPT, key, "an OrderedDict lists a key that its dict lacks"));
}

enum pair_style {
    KEYS_ALONE,
    VALUES_ALONE,
    AS_TUPLES,
    WITH_COLONS,
};

static bool print_pair(struct printer *printer, struct object holder, struct dict_entry entry,
                       enum pair_style style)
{
    if (style == KEYS_ALONE || style == VALUES_ALONE)
        return print_inner(printer, holder, style == KEYS_ALONE ? entry.key : entry.value);
    return print_text(printer, style == AS_TUPLES ? "(" : "") &&
           print_inner(printer, holder, entry.key) &&
           print_text(printer, style == AS_TUPLES ? ", " : ": ") &&
           print_inner(printer, holder, entry.value) &&
           print_text(printer, style == AS_TUPLES ? ")" : "");
}

/* Reads the next key and value. `entry->key` is 0 after the last. */
static bool next_pair(struct value_finder *finder, const struct key_order *order,
                      struct dict_entry *entry)
{
    if (order)
        return order->next(finder->cursor.python, order->context, &entry->key) &&
               (!entry->key || find_value(finder, entry->key, &entry->value));
    if (!dict_next(&finder->cursor, entry))
        entry->key = 0;
    return !finder->cursor.failed;
}

static bool print_pairs(struct printer *printer, struct object holder, address_t dict,
                        const struct key_order *order, enum pair_style style)
{
    CLEANUP(address_map_free) struct address_map passed = {0};
    struct value_finder finder = {.passed = &passed};
    if (!dict_open(printer->python, dict, &finder.cursor))
        return false;
    for (uint64_t printed = 0; printed < finder.cursor.length;) {
        struct dict_entry entry;
        if (!next_pair(&finder, order, &entry))
            return false;
        if (!entry.key || !print_next_item(printer, &printed))
            break;
        if (!print_pair(printer, holder, entry, style))
            return false;
    }
    return true;
}

bool print_in_order(struct printer *printer, struct object object, const struct key_order *order)
{
    bool has_braces = printer->python->version >= ORDERED_DICT_BRACES_SINCE;
    uint64_t length = 0;
    if (printer_is_within(printer, object))
        return print_text(printer, "...");
    if (!object.type->kind->length(printer->python, object, &length))
        return false;
    const char *open = has_braces ? "({" : "([";
    const char *close = has_braces ? "})" : "])";
    return print_format(printer, "%s%s", type_short_name(object.type), length ? open : "(") &&
           print_pairs(printer, object, object.address, order,
                       has_braces ? WITH_COLONS : AS_TUPLES) &&
           print_text(printer, length ? close : ")");
}

bool print_view(struct printer *printer, struct object view, const struct key_order *order)
{
    const char *name = view.type->c_name;
    enum pair_style style = strstr(name, "keys")     ? KEYS_ALONE
                            : strstr(name, "values") ? VALUES_ALONE
                                                     : AS_TUPLES;
    address_t dict = 0;
    if (printer_is_within(printer, view))
        return print_text(printer, "...");
    return print_format(printer, "%s([", name) &&
           read_field(printer->python, view.address, printer->python->layout->dict_view.dict,
                      &dict) &&
           print_pairs(printer, view, dict, order, style) && print_text(printer, "])");
}
