/* Dicts. */
#include "object/kinds/mappings.h"

#include "object/dict.h"
#include "object/kind.h"
#include "object/library_facts.h"

bool dict_blocks(struct python *python, struct object object, struct block_visitor *visitor)
{
    struct dict_cursor cursor;
    address_t block = 0;
    uint64_t size = 0;
    return dict_open_object(python, object, &cursor) &&
           dict_owned_block(&cursor, object.address, &block, &size) &&
           (!block || visitor->visit(visitor, block, size));
}

bool dict_length(struct python *python, struct object object, uint64_t *length)
{
    return read_field(python, object.address, python->layout->dict.used, length) &&
           check_count(object.address, *length);
}

bool dict_items(struct python *python, struct object object, struct child_visitor *visitor)
{
    struct dict_cursor cursor;
    struct dict_entry entry;
    if (!dict_open_object(python, object, &cursor))
        return false;
    struct child child = {
        .via = VIA_KEY, .owns_key = !cursor.values, .is_borrowed = cursor.values_are_embedded};
    for (; dict_next(&cursor, &entry); child.index++) {
        child.key = entry.key;
        child.object = entry.value;
        child.location = entry.location;
        if (!visitor->visit(visitor, &child))
            return false;
    }
    return !cursor.failed;
}

static bool print_dict(struct printer *printer, struct object object)
{
    return print_items(printer, object, "{", "}");
}

const struct kind dict_kind = {
    .names = {"dict"},
    .shape = KIND_SHAPE(dict),
    .is_dict = true,
    .blocks = dict_blocks,
    .length = dict_length,
    .items = dict_items,
    .print = print_dict,
};

bool print_named_items(struct printer *printer, struct object object)
{
    uint64_t length = 0;
    if (!object.type->kind->length(printer->python, object, &length))
        return false;
    text_append(printer->out, object.type->c_name);
    if (length)
        return print_items(printer, object, "({", "})");
    text_append(printer->out, "()");
    return true;
}

const struct kind frozendict_kind = {
    .names = {"frozendict"},
    .shape = KIND_SHAPE(frozendict),
    .is_dict = true,
    .blocks = dict_blocks,
    .length = dict_length,
    .items = dict_items,
    .print = print_named_items,
};

/* Finds values by key, reading no further into the dict than the keys asked for make it. */
struct value_finder {
    struct dict_cursor cursor;
    struct address_map passed;
};

static void value_finder_free(struct value_finder *finder)
{
    address_map_free(&finder->passed);
}

static bool find_value(struct value_finder *finder, address_t key, address_t *value)
{
    struct python *python = finder->cursor.python;
    const uint8_t *word = address_map_get(&finder->passed, key);
    for (struct dict_entry entry; !word && dict_next(&finder->cursor, &entry);) {
        const uint8_t *found = read_bytes(python, entry.location, WORD);
        if (entry.key == key)
            word = found;
        else if (!found || !address_map_put(&finder->passed, entry.key, (void *)found))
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
    text_append(printer->out, style == AS_TUPLES ? "(" : "");
    if (!print_inner(printer, holder, entry.key))
        return false;
    text_append(printer->out, style == AS_TUPLES ? ", " : ": ");
    if (!print_inner(printer, holder, entry.value))
        return false;
    text_append(printer->out, style == AS_TUPLES ? ")" : "");
    return true;
}

/* `entry->key` is 0 after the last. */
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
    CLEANUP(value_finder_free) struct value_finder finder = {0};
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
    if (printer_is_within(printer, object)) {
        text_append(printer->out, "...");
        return true;
    }
    if (!dict_length(printer->python, object, &length))
        return false;
    text_printf(printer->out, "%s(%s", type_short_name(object.type),
                !length      ? ""
                : has_braces ? "{"
                             : "[");
    if (!print_pairs(printer, object, object.address, order, has_braces ? WITH_COLONS : AS_TUPLES))
        return false;
    text_printf(printer->out, "%s)", !length ? "" : has_braces ? "}" : "]");
    return true;
}

static bool print_dict_proxy(struct printer *printer, struct object object)
{
    text_append(printer->out, "mappingproxy(");
    if (!print_field(printer, object.address, printer->python->layout->dict_proxy.mapping))
        return false;
    text_append_char(printer->out, ')');
    return true;
}

const struct kind dict_proxy_kind = {
    .names = {"mappingproxy"},
    .shape = KIND_SHAPE(dict_proxy),
    .owns_fields = true,
    .print = print_dict_proxy,
};

bool print_view(struct printer *printer, struct object view, const struct key_order *order)
{
    const char *name = view.type->c_name;
    enum pair_style style = strstr(name, "keys")     ? KEYS_ALONE
                            : strstr(name, "values") ? VALUES_ALONE
                                                     : AS_TUPLES;
    address_t dict = 0;
    if (printer_is_within(printer, view)) {
        text_append(printer->out, "...");
        return true;
    }
    text_printf(printer->out, "%s([", name);
    if (!read_field(printer->python, view.address, printer->python->layout->dict_view.dict,
                    &dict) ||
        !print_pairs(printer, view, dict, order, style))
        return false;
    text_append(printer->out, "])");
    return true;
}

static bool print_dict_view(struct printer *printer, struct object object)
{
    return print_view(printer, object, NULL);
}

const struct kind dict_view_kind = {
    .names = {"dict_keys", "dict_values", "dict_items"},
    .shape = KIND_SHAPE(dict_view),
    .owns_fields = true,
    .print = print_dict_view,
};
