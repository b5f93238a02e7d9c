/* File helpers, including a safe way to open a path that comes from a target. */
#pragma once

#include "base/text.h"

/*
 * Opens a regular file for reading; a device or a FIFO is never opened, not even briefly. With a
 * `root`, the path and every symbolic link on it resolve inside that folder, as after chroot().
 * Gives -1 with errno set: to ENODEV if the file is of another kind.
 */
int file_open(const char *root, const char *path);

/* As strerror(), but describes ENODEV as file_open() uses it. */
const char *file_strerror(int error_number);

/* Appends a whole file, also one in /proc that states no size. False with errno set. */
bool file_read(const char *path, struct text *out);

/*
 * Whether `ulimit -f` allows a file of this size; if not, errno is EFBIG. A write past the limit
 * would raise SIGXFSZ in the program that uses this library, so the next two functions ask first.
 */
bool file_may_reach(uint64_t size);

/* Returns false with errno set. */
bool file_resize(int descriptor, uint64_t size);

/* False with errno set. */
bool file_write_at(int descriptor, const void *bytes, size_t size, uint64_t offset);

/* Whether these bytes can be left as a hole in a file. */
bool bytes_are_zero(const uint8_t *bytes, size_t size);

/* The length of the path up to its last slash, that slash included. */
int path_folder_length(const char *path);

/* A read-only mapping of a file, or a range within one. A zeroed struct is empty. */
struct mapped_file {
    const uint8_t *bytes;
    uint64_t size;
};

/* Returns false with errno set. A lack of address space also counts as a failed allocation. */
bool file_map(int descriptor, struct mapped_file *file);
void file_unmap(struct mapped_file *file);
bool file_starts_with(const struct mapped_file *file, const char *prefix);

/* NULL unless the file has all of the range. */
static inline const uint8_t *file_range(const struct mapped_file *file, uint64_t offset,
                                        uint64_t size)
{
    return file->bytes && offset <= file->size && size <= file->size - offset ? file->bytes + offset
                                                                              : NULL;
}
