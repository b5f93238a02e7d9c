/* Catalogs kept in the user's cache folder, so that a binary's DWARF is read once. */
#pragma once

#include "layout/dwarf/dwarf_catalog.h"

/*
 * The selected structs of a binary, from the cache or else from its DWARF. `debug_file` is one
 * that the user named, or NULL. `origin` gets the path of the file that the DWARF was read from,
 * which lives as long as the catalog. Fails with ERROR_NOT_FOUND if there is no debug info.
 */
struct catalog *cached_catalog_read(struct binary *binary, const char *debug_file,
                                    const struct selection *selection, const char **origin);
