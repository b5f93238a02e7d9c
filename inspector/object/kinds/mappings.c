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

static bool print_pairs(struct printer *printer, struct object object, key_source *next_key,
                        void *context, bool has_braces)
{
    CLEANUP(value_finder_free) struct value_finder finder = {0};
    if (!dict_open_object(printer->python, object, &finder.cursor))
        return false;
    for (uint64_t printed = 0; printed < finder.cursor.length;) {
        address_t key = 0;
        address_t value = 0;
        if (!next_key(printer->python, context, &key))
            return false;
        if (!key || !print_next_item(printer, &printed))
            break;
        text_append(printer->out, has_braces ? "" : "(");
        if (!find_value(&finder, key, &value) || !print_inner(printer, object, key))
            return false;
        text_append(printer->out, has_braces ? ": " : ", ");
        if (!print_inner(printer, object, value))
            return false;
        text_append(printer->out, has_braces ? "" : ")");
    }
    return true;
}

bool print_in_order(struct printer *printer, struct object object, key_source *next_key,
                    void *context)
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
    if (!print_pairs(printer, object, next_key, context, has_braces))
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

static bool print_viewed(struct printer *printer, struct object view, struct dict_entry entry)
{
    const char *name = view.type->c_name;
    if (strcmp(name, "dict_items") != 0)
        return print_inner(printer, view, strcmp(name, "dict_keys") ? entry.value : entry.key);
    text_append_char(printer->out, '(');
    if (!print_inner(printer, view, entry.key))
        return false;
    text_append(printer->out, ", ");
    if (!print_inner(printer, view, entry.value))
        return false;
    text_append_char(printer->out, ')');
    return true;
}

static bool print_dict_view(struct printer *printer, struct object object)
{
    struct python *python = printer->python;
    /* An OrderedDict's views are subclasses, and do not go in the table's order. */
    if (object.type != object.type->kind_type)
        return print_opaque(printer, object.type->c_name, object.address);
    if (printer_is_within(printer, object)) {
        text_append(printer->out, "...");
        return true;
    }
    address_t dict = 0;
    struct dict_cursor cursor;
    if (!read_field(python, object.address, python->layout->dict_view.dict, &dict) ||
        !dict_open(python, dict, &cursor))
        return false;
    text_printf(printer->out, "%s([", object.type->c_name);
    uint64_t printed = 0;
    for (struct dict_entry entry; dict_next(&cursor, &entry) && print_next_item(printer, &printed);)
        if (!print_viewed(printer, object, entry))
            return false;
    text_append(printer->out, "])");
    return !cursor.failed;
}

const struct kind dict_view_kind = {
    .names = {"dict_keys", "dict_values", "dict_items"},
    .shape = KIND_SHAPE(dict_view),
    .owns_fields = true,
    .print = print_dict_view,
};
