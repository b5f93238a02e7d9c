/* Prints an object whose repr() would run code as its class and its own attributes. */
#include "object/text/printer.h"

enum {
    /* A graph of instances can have exponentially many paths. Past this much text, an instance that
     * led into a cycle is not opened a second time. */
    REOPEN_LIMIT_BYTES = 1 << 20,
};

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

static bool print_open_instance(struct printer *printer, struct object object, uint64_t *count)
{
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

    bool printed = print_attributes(printer, object, count);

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

    uint64_t count = print_start != NULL;
    if ((print_start && !print_start(printer, object)) ||
        !print_open_instance(printer, object, &count))
        return false;
    if (!count && has_hidden_state(printer->python, object.type) && printer_rewind(printer, start))
        return print_opaque(printer, class_name, object.address);
    return print_text(printer, ")");
}
