/* A layout as a JSON file, to keep in a repository or to carry elsewhere: docs/layout-checks.md. */
#pragma once

#include "base/text.h"
#include "layout/catalog.h"
#include "layout/fingerprint.h"

struct saved_layout {
    struct catalog *structs;
    struct catalog *module_structs; /* those of the standard extension modules, or NULL */
    unsigned series;                /* of an interpreter, as layout/series.h has it */
    bool is_interpreter;
    bool is_exhaustive; /* it holds every struct of its binary, so any other name is absent */
    struct fingerprint build;
};

/* Appends the layout as JSON. The same layout always gives the same bytes. */
MUST_CHECK bool saved_layout_format(const struct saved_layout *saved, struct text *out);
MUST_CHECK bool saved_layout_write(const struct saved_layout *saved, const char *path);

/* Each fills in a zeroed `saved`, which must be freed after a failure too. */
MUST_CHECK bool saved_layout_parse(struct saved_layout *saved, const char *bytes, size_t size,
                                   const char *origin);
MUST_CHECK bool saved_layout_read(struct saved_layout *saved, const char *path);
void saved_layout_free(struct saved_layout *saved);

#define SAVED_FORMAT "obhead-layout"
enum {
    SAVED_SCHEMA = 1,
};
