/* A file for a viewer, written as it is made. It is private, and has no name until it is whole. */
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

/* Writes only once enough has gathered. */
MUST_CHECK static inline bool export_file_drain(struct export_file *file)
{
    return file->pending.length < 1 << 18 || export_file_flush(file);
}

/* Appends all of another, which was never published. */
MUST_CHECK bool export_file_append(struct export_file *file, struct export_file *other);
MUST_CHECK bool export_file_publish(struct export_file *file);
