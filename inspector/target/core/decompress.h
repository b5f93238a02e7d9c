/* Opens cores that are compressed with zstd, lz4, xz or gzip, as by systemd-coredump. */
#pragma once

#include "base/progress.h"
#include "target/files.h"

bool is_compressed(const struct mapped_file *file);

/*
 * Replaces the descriptor and the mapping by those of a sparse scratch file. A stream that is cut
 * short gives a truncated core.
 */
MUST_CHECK bool decompress_core(int *descriptor, const char *name, const struct progress *progress,
                                struct mapped_file *file);
