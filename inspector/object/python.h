/* The context for reading objects: one CPython in one target at one moment, with its caches. */
#pragma once

#include "base/address_map.h"
#include "base/arena.h"
#include "object/facts.h"
#include "object/kind.h"

/* Only one thread at a time may use this struct. */
struct python {
    struct target *target;
    struct layout *layout;
    const struct kind *const *kinds;                /* indexed by `enum kind_id` */
    const struct known_class *const *known_classes; /* ends with NULL */
    struct features features;
    uint32_t version; /* as sys.hexversion */

    address_t runtime;     /* _PyRuntime; 0 before 3.7 */
    address_t interpreter; /* the main interpreter; 0 before it starts and after it ends */
    address_t type_type;
    address_t none;
    uint32_t unicode_width;    /* in Python 2, once it has been needed */
    bool hides_computed_names; /* of threads and tasks, for --redact */

    struct window window;     /* the window of the last read */
    struct window earlier[3]; /* a walk goes back and forth among objects, types and constants */
    struct address_map types;
    unsigned types_loading;
    struct address_map codes;         /* the code objects that have been opened */
    struct address_map missing_names; /* names that were not found in classes' dicts */
    struct arena arena;               /* for data that lives as long as this struct */
};

void python_destroy(struct python *python);

/* Finds the address of one of the interpreter's exported variables or functions. */
bool python_export(struct python *python, const char *name, address_t *address);
