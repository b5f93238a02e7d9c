/* A file that is private to its owner, and takes its name only when it is complete. */
#pragma once

#include "base/error.h"
#include "base/text.h"

struct output_file {
    const char *path;
    int descriptor;
    struct text hidden_name; /* empty while it has none */
};

/* Refuses a path that names anything but a regular file, or that cannot take `size` bytes. */
MUST_CHECK bool output_file_create(struct output_file *file, const char *path, uint64_t size);

/* Replaces any file of that name, in one step. */
MUST_CHECK bool output_file_publish(struct output_file *file);

/* Removes the file unless it was published. Call this after a failure to create it too. */
void output_file_close(struct output_file *file);

/* Sets the error for a write that failed with this errno, and returns false. */
bool output_file_failed(const struct output_file *file, int error_number);
