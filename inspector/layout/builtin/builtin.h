/* The layouts of reference builds, for an interpreter that has no debug info. */
#pragma once

#include "base/text.h"
#include "layout/builtin/format.h"
#include "layout/catalog.h"
#include "target/modules/binary.h"

struct builtin {
    struct builtin_header header;
    const uint8_t *catalogs;
};

/* Advances to the next reference build, starting from a zeroed struct. False after the last. */
bool builtin_next(struct builtin *builtin);

/* Chooses the closest reference build. Fails with ERROR_NOT_FOUND and a message with no remedy. */
MUST_CHECK bool builtin_choose(struct binary *interpreter, uint32_t version,
                               struct builtin *builtin);

struct catalog *builtin_read(const struct builtin *builtin, enum builtin_part part);

/* "Python 3.13.0, free-threaded, x86-64" */
void builtin_append_name(struct text *out, const struct builtin_header *header);
