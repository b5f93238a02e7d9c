/* Functions that fill a catalog. They validate what is added, whatever its source. */
#pragma once

#include "base/arena.h"
#include "layout/catalog.h"

enum {
    CATALOG_MAX_NESTING = 32,
};

struct catalog *catalog_create(void);

/* The arena for the members and strings of added structs, which the catalog does not copy. */
struct arena *catalog_arena(struct catalog *catalog);

/* Nested structs must be added first. Fails with ERROR_CORRUPT if the struct is invalid. */
const struct c_struct *catalog_add_struct(struct catalog *catalog, const struct c_struct *added);

/* A NULL declaration records that the build has no such struct. A name keeps its first struct. */
MUST_CHECK bool catalog_add_entry(struct catalog *catalog, const char *name,
                                  const struct c_struct *declaration);

/* A deep copy of another catalog's entry. */
MUST_CHECK bool catalog_copy_entry(struct catalog *catalog, const struct catalog_entry *entry);

/*
 * Copies the entries for which `catalog` has no struct. If `except` is given, copies only the
 * entries that have a struct in `from` and none in `except`.
 */
MUST_CHECK bool catalog_copy_missing(struct catalog *catalog, const struct catalog *from,
                                     const struct catalog *except);

/* Every struct, nested ones too, each after those that it nests. */
size_t catalog_struct_count(const struct catalog *catalog);
const struct c_struct *catalog_struct_at(const struct catalog *catalog, size_t index);
size_t catalog_struct_index(const struct c_struct *declaration);
