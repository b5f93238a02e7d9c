/* Upgrades a layout that was saved before the table of fields gained some of its entries. */
#pragma once

#include "layout/catalog.h"

/*
 * Returns a new catalog with every name of the built-in catalog `reference`. Structs come from
 * `saved` wherever it records them, because they describe the actual build.
 */
struct catalog *catalog_upgrade(const struct catalog *saved, const struct catalog *reference);
