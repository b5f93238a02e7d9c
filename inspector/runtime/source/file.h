/* Reads and caches the text of Python source files. */
#pragma once

#include "base/address_map.h"
#include "base/text.h"
#include "target/target.h"

enum {
    MAX_SOURCE_BYTES = 64 << 20
};

/* Set `target` and zero the rest. */
struct sources {
    struct target *target;
    struct address_map files; /* by a hash of the path */
    struct arena arena;
};

struct source_file {
    const char *path;
    const char **lines; /* in UTF-8, without their ends; line n is lines[n - 1] */
    size_t line_count;  /* 0 if the file is not available */
    bool has_changed;   /* source_check() found that the target runs other text */
    bool is_newer;      /* the file is newer than the target, so its text may differ */
    struct source_file *same_hash;
};

#define NEWER_FILE_WARNING "the file is newer, so its text may differ"

/* Returns the file, which lives as long as `sources` does. It is NULL only when out of memory. */
struct source_file *sources_open(struct sources *sources, const char *path);
void sources_free(struct sources *sources);

/* Returns the text of a line, or NULL if there is no such line or the file has changed. */
const char *source_text(const struct source_file *file, int line);
