/* Temporary files on disk, for data that is too large for memory. */
#pragma once

#include "base/error.h"
#include "base/text.h"

/*
 * A file with no name, which only its owner can reach and which is gone once it is closed and
 * unmapped. It is never in tmpfs, whose pages the kernel cannot reclaim, unless OBHEAD_TMPDIR says
 * so. Gives -1, with the error set, if no folder has `size` bytes free.
 */
int scratch_create(uint64_t size);

/*
 * The same kind of file, in this folder. Where the file system has no unnamed files it has a hidden
 * name, which is put in `name` for the caller to remove. Gives -1 with errno set.
 */
int scratch_create_in(const char *folder, struct text *name);

/* Sets the error for a write that failed with this errno, and returns false. */
bool scratch_write_failed(int error_number);
