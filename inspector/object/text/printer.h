/* The functions with which the kinds print an object's value within a budget. */
#pragma once

#include "base/vector.h"
#include "object/children.h"
#include "object/string.h"
#include "object/text/repr.h"

enum {
    /* Code that takes much of the stack adds this to `depth`, which limits the recursion. */
    LARGE_FRAME_LEVELS = 4
};

struct printer {
    struct python *python;
    struct repr *repr;
    struct text *out;      /* the end of the text, which the sink has not been given yet */
    struct repr_sink sink; /* zeroed if `out` keeps the whole text */
    size_t sent;           /* the bytes that came before `out` */
    bool sink_has_stopped;
    struct repr_budget budget;
    VECTOR(address_t) open; /* the containers being printed, outermost first */
    unsigned depth;
    uint64_t cycle_count;
    struct address_map cyclic; /* instances whose text met a cycle */
    uint64_t object_count;

    /* Instances and arrays that do not fit are printed again in another way, but only this many
     * within one another, since each level multiplies the work. */
    unsigned retrying_levels;
};

/* Each function returns false on an error. The object is then marked as unreadable. */

/* Appends text, and returns true like print_format(), so that calls can be chained with &&. */
static inline bool print_text(struct printer *printer, const char *text)
{
    text_append_bytes(printer->out, text, strlen(text));
    return true;
}

bool print_format(struct printer *printer, const char *format, ...) PRINTF_LIKE(2, 3);
bool print_value(struct printer *printer, address_t address);

/* Prints the object that a field of the struct at `base` points to. */
bool print_field(struct printer *printer, address_t base, struct field field);

/* Prints an object that `holder` wraps, or "..." if `holder` is already being printed. */
bool print_inner(struct printer *printer, struct object holder, address_t address);

/* Prints the string that a field of the struct at `base` points to, without quotes. */
bool print_name(struct printer *printer, address_t base, struct field field);

/* Prints "name(argument, …)". */
bool print_call(struct printer *printer, const char *name, const address_t *arguments,
                size_t count);

/* Prints characters in quotes. `escapes_single_quote` escapes ' even between double quotes. */
bool print_characters(struct printer *printer, const struct characters *all, const char *prefix,
                      bool escapes_single_quote);

/* Prints an enum member, a named tuple or Python 2's OrderedDict, and nothing for other objects. */
bool print_stdlib_object(struct printer *printer, struct object object, bool *is_printed);

/* An order of keys that is stored apart from the dict. */
struct key_order {
    bool (*next)(struct python *python, void *context, address_t *key); /* 0 after the last */
    void *context;
};

/* Prints a dict in this order, as an OrderedDict prints itself. */
bool print_in_order(struct printer *printer, struct object object, const struct key_order *order);

/* Prints the keys, values or items of a dict. If `order` is NULL, the dict's own order is used. */
bool print_view(struct printer *printer, struct object view, const struct key_order *order);

/* Prints "<what at 0x…>". */
bool print_opaque(struct printer *printer, const char *what, address_t address);

/* Prints the object's items between two brackets, or "..." in their place for a cycle. */
bool print_items(struct printer *printer, struct object object, const char *open,
                 const char *close);

/* Prints "Class(value, name=value, …)". `print_start`, if not NULL, prints the first value. */
bool print_instance(struct printer *printer, struct object object, const char *class_name,
                    bool (*print_start)(struct printer *printer, struct object object));

/* Prints "name=value, …" after `*count` other arguments, and adds to that count. */
bool print_attributes(struct printer *printer, struct object object, uint64_t *count);

enum {
    MAX_GRID_RANK = 64
};

/* An array of any rank. */
struct grid {
    uint32_t rank;
    const uint64_t *extents;
    address_t middle; /* the address of an element in the middle of its buffer, or 0 */
    bool (*print_element)(struct printer *printer, const void *context, const uint64_t *position);
    const void *context;
};

/* Prints nested lists of all elements if they fit, and otherwise of the first and the last. */
bool print_grid(struct printer *printer, const struct grid *grid);

/* Prints the comma before an item. Once the budget is spent, also prints "…" and returns false. */
bool print_next_item(struct printer *printer, uint64_t *printed);

/* Whether the object is already being printed, which means that it is on a cycle. */
bool printer_is_within(struct printer *printer, struct object object);

/* Returns the bytes that are left of the budget. A loop that prints must call this each time round,
 * because it also sends finished text to the sink. */
size_t printer_room(struct printer *printer);

static inline size_t printer_position(const struct printer *printer)
{
    return printer->sent + printer->out->length;
}

/* Removes the text after an earlier position. Returns false if the sink already has some of it. */
bool printer_rewind(struct printer *printer, size_t position);

/* Appends "…" and notes that the text is cut. Returns true. */
bool printer_cut(struct printer *printer);

/* Marks the last error's address in the text. Returns false if that error was not damage. */
bool printer_mark_damage(struct printer *printer);
