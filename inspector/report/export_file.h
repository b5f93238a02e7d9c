/* A buffered output file for an export. Only its owner can read it, and it appears once complete.
 */
#pragma once

#include "target/output_file.h"

struct export_file {
    struct output_file output;
    struct text pending; /* append here, and then call export_file_drain() */
    uint64_t size;       /* of what has been written */
};

/* `file` starts zeroed. */
MUST_CHECK bool export_file_create(struct export_file *file, const char *path);
void export_file_close(struct export_file *file);

MUST_CHECK bool export_file_flush(struct export_file *file);

/* Writes the pending text only if there is enough of it. */
MUST_CHECK static inline bool export_file_drain(struct export_file *file)
{
    return file->pending.length < 1 << 18 || export_file_flush(file);
}

/* Appends the whole content of another file, which is not published. */
MUST_CHECK bool export_file_append(struct export_file *file, struct export_file *other);
MUST_CHECK bool export_file_publish(struct export_file *file);
