/* The libraries and symbols that a binary needs, and whether the dynamic linker would find them. */
#pragma once

#include "base/text.h"
#include "base/vector.h"
#include "target/modules/binary.h"

/* Sets `path` to the first that exists of `name` in the folders, which are listed as in a run path:
 * $ORIGIN is the folder that the binary really lies in. */
bool linkage_search(struct binary *binary, const char *folders, const char *name,
                    struct text *path);

/* The libpython that the binary is linked with, or NULL. */
const char *linkage_libpython(struct binary *binary);

/* Returns "" if the binary has no run path. */
const char *linkage_run_path(struct binary *binary);

struct missing_symbols {
    VECTOR(const char *) names;
    const char *unseen_library; /* a needed one that may export the symbols; or NULL */
    VECTOR(struct binary *) libraries;
};

/* Python's symbols that an extension cannot be loaded without, and that neither the interpreter nor
 * the extension's own libraries export. `missing` starts zeroed. */
MUST_CHECK bool linkage_find_missing(struct binary *extension, struct binary *interpreter,
                                     struct missing_symbols *missing);
void missing_symbols_free(struct missing_symbols *missing);
