/* What the kinds write their text with. */
#pragma once

#include "base/vector.h"
#include "object/children.h"
#include "object/string.h"
#include "object/text/repr.h"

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
    struct address_map cyclic; /* instances that were printed and met a cycle */
    uint64_t object_count;
};

/* Each is false on an error. The kind passes that on, and its object is marked unreadable. */

/* Appends text. It returns true, like print_format(), so that the steps of a kind chain with &&. */
static inline bool print_text(struct printer *printer, const char *text)
{
    text_append_bytes(printer->out, text, strlen(text));
    return true;
}

bool print_format(struct printer *printer, const char *format, ...) PRINTF_LIKE(2, 3);
bool print_value(struct printer *printer, address_t address);

/* The object that a field of the struct at `base` points to. */
bool print_field(struct printer *printer, address_t base, struct field field);

/* What `holder` wraps, or "..." if that has led back to `holder`. */
bool print_inner(struct printer *printer, struct object holder, address_t address);

/* The content of a string that such a field points to, without quotes. */
bool print_name(struct printer *printer, address_t base, struct field field);

/* "name(argument, …)" */
bool print_call(struct printer *printer, const char *name, const address_t *arguments,
                size_t count);

/* In quotes. `escapes_single_quote` does so even between double ones. */
bool print_characters(struct printer *printer, const struct characters *all, const char *prefix,
                      bool escapes_single_quote);

/* An enum member, a named tuple and their like; for any other object, nothing. */
bool print_stdlib_object(struct printer *printer, struct object object, bool *is_printed);

/* An order that is kept beside a dict. */
struct key_order {
    bool (*next)(struct python *python, void *context, address_t *key); /* 0 after the last */
    void *context;
};

/* A dict as an OrderedDict prints itself. */
bool print_in_order(struct printer *printer, struct object object, const struct key_order *order);

/* The keys, values or items of a dict. Without an order, they go in its own. */
bool print_view(struct printer *printer, struct object view, const struct key_order *order);

/* "<what at 0x…>" */
bool print_opaque(struct printer *printer, const char *what, address_t address);

/* The items of the object's kind between two brackets, or "..." there for a cycle. */
bool print_items(struct printer *printer, struct object object, const char *open,
                 const char *close);

/* "Class(value, name=value, …)", where `print_start`, if not NULL, gives the first argument. */
bool print_instance(struct printer *printer, struct object object, const char *class_name,
                    bool (*print_start)(struct printer *printer, struct object object));

/* Writes the comma before an item. Once the budget is spent, writes "…" too and is false. */
bool print_next_item(struct printer *printer, uint64_t *printed);

/* Whether the object is being printed further out: a cycle. */
bool printer_is_within(struct printer *printer, struct object object);

/* The bytes that are left of the budget. A loop that writes must ask at each turn, because this is
 * also where finished text goes to the sink. */
size_t printer_room(struct printer *printer);

static inline size_t printer_position(const struct printer *printer)
{
    return printer->sent + printer->out->length;
}

/* Removes the text after an earlier position. False if the sink already has some of it. */
bool printer_rewind(struct printer *printer, size_t position);

/* Appends "…" and notes that the text is cut. Returns true. */
bool printer_cut(struct printer *printer);

/* Marks the last error's place in the text. False if that error was more than damage. */
bool printer_mark_damage(struct printer *printer);
