/* Prints an object whose repr() would run code as its class and its own attributes. */
#include "object/identifier.h"
#include "object/instance.h"
#include "object/string.h"
#include "object/text/printer.h"

enum {
    /* A graph of instances can have exponentially many paths. Past this much text, an instance that
     * led into a cycle is not opened a second time. */
    REOPEN_LIMIT_BYTES = 1 << 20,
};

struct arguments {
    struct printer *printer;
    uint64_t printed;
    bool is_cut;
};

static bool next_argument(struct arguments *arguments)
{
    arguments->is_cut =
        arguments->is_cut || !print_next_item(arguments->printer, &arguments->printed);
    return !arguments->is_cut;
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
        string_append(python, key, out) &&
        start + identifier_length(text_string(out) + start) == out->length)
        return true;
    text_truncate(out, start);
    return print_value(printer, key);
}

static bool print_dict_entries(struct arguments *arguments, struct object object)
{
    struct printer *printer = arguments->printer;
    struct dict_place place;
    struct dict_cursor cursor;
    struct dict_entry entry;
    if (!instance_dict_place(printer->python, object, &place) ||
        !instance_open_entries(printer->python, object, &place, &cursor))
        return false;
    while (dict_next(&cursor, &entry) && next_argument(arguments)) {
        if (!print_key(printer, entry.key))
            return false;
        text_append_char(printer->out, '=');
        if (!print_value(printer, entry.value))
            return false;
    }
    return !cursor.failed;
}

static bool print_members(struct arguments *arguments, struct object object,
                          const struct type *owner)
{
    struct printer *printer = arguments->printer;
    for (size_t i = 0; i < owner->member_count; i++) {
        const struct member *member = &owner->members[i];
        struct member_value value;
        if (!owner->has_slots && is_dunder(member->name, strlen(member->name)))
            continue;
        if (!member_get(printer->python, object.address, member, &value))
            return false;
        if (!value.object && !value.repr)
            continue;
        if (!next_argument(arguments))
            break;
        text_printf(printer->out, "%s=%s", member->name, value.repr ? value.repr : "");
        if (value.object && !print_value(printer, value.object))
            return false;
    }
    return true;
}

static bool print_attributes(struct arguments *arguments, struct object object)
{
    if (!print_dict_entries(arguments, object))
        return false;
    for (const struct type *owner = object.type; owner; owner = owner->base) {
        if (!print_members(arguments, object, owner))
            return false;
    }
    return true;
}

/* Whether a C base of the type stores state that no attribute shows. */
static bool has_hidden_state(struct python *python, const struct type *type)
{
    while (type && !type_is_from_c(python, type))
        type = type->base;
    if (!type || type->kind->print)
        return false;
    uint64_t known_words = (type->dictoffset > 0) + (type->weaklistoffset > 0);
    return type->basicsize > python->layout->object.shape.size + known_words * WORD;
}

static bool print_open_instance(struct arguments *arguments, struct object object)
{
    struct printer *printer = arguments->printer;
    uint64_t cycles_before = printer->cycle_count;
    struct repr_budget budget = printer->budget;
    if (!vector_push(&printer->open, object.address))
        return false;
    /* An instance that may not be opened still shows whether it has attributes. */
    unsigned depth = printer->budget.instance_depth;
    if (!depth || (printer_position(printer) > REOPEN_LIMIT_BYTES &&
                   address_map_get(&printer->cyclic, object.address)))
        printer->budget.bytes = 0;
    printer->budget.instance_depth = depth ? depth - 1 : 0;

    bool printed =
        print_attributes(arguments, object) ||
        (error_is_damage() && (!next_argument(arguments) || printer_mark_damage(printer)));

    printer->budget = budget;
    printer->open.count--;
    return printed && (printer->cycle_count == cycles_before ||
                       address_map_put(&printer->cyclic, object.address, printer));
}

bool print_instance(struct printer *printer, struct object object, const char *class_name,
                    bool (*print_start)(struct printer *printer, struct object object))
{
    size_t start = printer_position(printer);
    text_printf(printer->out, "%s(", class_name);
    if (printer_is_within(printer, object))
        return print_text(printer, "...)");

    struct arguments arguments = {.printer = printer, .printed = print_start != NULL};
    if ((print_start && !print_start(printer, object)) || !print_open_instance(&arguments, object))
        return false;
    if (!arguments.printed && has_hidden_state(printer->python, object.type) &&
        printer_rewind(printer, start))
        return print_opaque(printer, class_name, object.address);
    return print_text(printer, ")");
}
