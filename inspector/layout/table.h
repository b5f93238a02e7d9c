/* The table of fields (fields.def) as data, and its lookup in a catalog. */
#pragma once

#include "base/arena.h"
#include "layout/dwarf/dwarf_catalog.h"
#include "layout/offsets.h"

/* The rows of a struct's fields follow its own, as their places in struct layout do. */
struct table_row {
    const char *spellings;
    char name[28];       /* no pointer, which would cost every run a relocation */
    bool is_optional;    /* of a field */
    uint8_t field_count; /* of a struct */
    uint16_t place;      /* of a struct, within struct layout */
};

/* A struct of the table, in one layout. */
struct table_struct {
    const struct table_row *row;
    struct shape *shape;
    struct field *fields;
    size_t count;
};

/* Advances to the next struct, starting from a zeroed one. Returns false after the last. */
bool table_next_struct(const struct layout *layout, struct table_struct *each);

/* Selects the structs that the table needs. The strings are allocated in the arena. */
MUST_CHECK bool table_selection(struct arena *arena, struct selection *selection);

/*
 * Fills in each struct that the layout still lacks and the catalog has. The layout then points
 * into the catalog. `origin` names the catalog's source in messages.
 */
MUST_CHECK bool table_resolve(struct layout *layout, const struct catalog *catalog,
                              const char *origin);

/* Whether the catalog records every struct and member that the table needs. */
bool table_is_recorded(const struct catalog *catalog);

/* As table_resolve(), but what the catalog does not record is flagged as unproved. */
MUST_CHECK bool table_resolve_recorded(struct layout *layout, const struct catalog *catalog,
                                       const char *origin);
