/*
 * Prints the values in frames. Many frames hold the same objects, so short texts are kept, up to a
 * fixed total. Any other value is read from the target while it is written.
 */
#pragma once

#include "base/address_map.h"
#include "command/command.h"
#include "command/kept_ref.h"

/* Set `request` and `budget`, and zero the rest. */
struct value_printer {
    struct request *request;
    struct repr_budget budget;
    struct address_map kept; /* to a struct kept_ref each */
    struct arena arena;
    size_t kept_bytes;
    const char *damage; /* the first in a kept value, or NULL */
    bool needs_target;  /* some value was too long to keep, or came too late */
    bool has_failed;    /* the error is set, and no more values are read */
};

void value_printer_free(struct value_printer *values);

/* Reads a value ahead of printing it. NULL if its text was not kept whole, or for address 0. */
const struct kept_ref *value_printer_keep(struct value_printer *values, address_t address);

/* In JSON a ref, or null for address 0; in text, the next part of the line. */
void value_print(struct value_printer *values, const char *key, address_t address);
