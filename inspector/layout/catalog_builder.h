/* How each source of layouts fills a catalog. What is added is checked here, once for all. */
#pragma once

#include "base/arena.h"
#include "layout/catalog.h"

enum {
    CATALOG_MAX_NESTING = 32,
};

struct catalog *catalog_create(void);

/* For the members and strings of what is added, which are not copied. */
struct arena *catalog_arena(struct catalog *catalog);

/* What it nests must have been added before. NULL, with ERROR_CORRUPT, if it is no valid struct. */
const struct c_struct *catalog_add_struct(struct catalog *catalog, const struct c_struct *added);

/* A NULL declaration records that the build has no such struct. A name keeps its first struct. */
MUST_CHECK bool catalog_add_entry(struct catalog *catalog, const char *name,
                                  const struct c_struct *declaration);

/* A deep copy of another catalog's entry. */
MUST_CHECK bool catalog_copy_entry(struct catalog *catalog, const struct catalog_entry *entry);

/* Copies the entries that the catalog has no struct for. Given `except`, it copies only structs,
 * and only those that this one lacks too. */
MUST_CHECK bool catalog_copy_missing(struct catalog *catalog, const struct catalog *from,
                                     const struct catalog *except);

/* Every struct, nested ones too, each after those that it nests. */
size_t catalog_struct_count(const struct catalog *catalog);
const struct c_struct *catalog_struct_at(const struct catalog *catalog, size_t index);
size_t catalog_struct_index(const struct c_struct *declaration);
