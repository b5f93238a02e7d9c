/*
 * Lists the build's type slots from its DWARF, and their special methods from the interpreter's own
 * table of slot definitions. A new slot therefore needs no code here.
 */
#pragma once

#include "base/vector.h"
#include "object/object.h"

struct slot {
    const char *name;
    struct field suite;   /* the type's pointer to the struct that holds it; absent for tp_* */
    uint32_t offset;      /* in that struct, or in the type */
    uint32_t heap_offset; /* in a heap type, which holds its suites */
};

/* A special method and the slot that it fills. */
struct dunder {
    const char *name;
    const struct slot *slot;
    address_t dispatcher; /* the C function that calls the method by its name; or 0 */
    bool is_fallback;     /* only the dispatcher calls it, as with __getattr__ */
};

struct slot_table {
    VECTOR(struct slot) slots;
    VECTOR(struct dunder) dunders;
};

/* `table` starts zeroed. After damage it has every slot, but not every dunder. */
MUST_CHECK bool slot_table_read(struct python *python, struct slot_table *table);
void slot_table_free(struct slot_table *table);

/* Reads the function in a slot, which is 0 if the slot is empty or the type lacks its suite. */
MUST_CHECK bool slot_read(struct python *python, const struct type *type, const struct slot *slot,
                          address_t *function);
