/* Detects the release and flavour of CPython in a target, without needing a layout. */
#pragma once

#include "base/text.h"
#include "target/modules/module.h"

enum flavour {
    FLAVOUR_FREE_THREADED = 1 << 0,
    FLAVOUR_DEBUG = 1 << 1,
};

/* Gets the version as sys.hexversion. Before 3.11, fails until the interpreter has started. */
MUST_CHECK bool release_version(struct target *target, struct module *interpreter,
                                uint32_t *version);

/* A set of `enum flavour`, from what the file exports. */
unsigned release_flavour(struct binary *interpreter);

/* Reads "3.12.1" or "3.14.0rc2". The rest of the text, or NULL if it starts with no version. */
const char *release_parse(const char *text, uint32_t *version);
void release_append_version(struct text *out, uint32_t version);

/* Whether the two differ at most in their patch level. */
static inline bool release_is_same_minor(uint32_t one, uint32_t other)
{
    return one >> 16 == other >> 16;
}

/* An alpha or a beta, whose public structs and conventions are not yet fixed. */
bool release_is_unstable(uint32_t version);
