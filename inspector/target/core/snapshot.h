/* Writes a snapshot: a core of a running process that needs no other file. */
#pragma once

#include "target/target.h"

struct snapshot_summary {
    uint64_t size;      /* of the file */
    uint64_t disk_size; /* less, because it is sparse */
    size_t thread_count;
    uint64_t pause_microseconds;
};

/*
 * Writes a standard core that also holds the code and constants of every module, and carries
 * `attachment` in a note. The file is readable by its owner alone, and has its name only once it is
 * complete. The process is paused only while its own state is copied, and is left running.
 */
MUST_CHECK bool target_snapshot(struct target *target, const char *path, const void *attachment,
                                size_t attachment_size, struct snapshot_summary *summary);

/* Returns a snapshot's attachment, which may be unaligned, or NULL for any other target. */
const void *target_attachment(const struct target *target, size_t *size);
