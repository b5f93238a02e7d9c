/* A layout that an earlier obhead saved lacks what the table of fields has gained since. */
#pragma once

#include "layout/catalog.h"

/*
 * A new catalog with each name that `reference`, a built-in one, has. Whatever `saved` records is
 * taken from it, as that is the build's own.
 */
struct catalog *older_complete(const struct catalog *saved, const struct catalog *reference);
