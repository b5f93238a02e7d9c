/* Recovers what a process wrote to standard error just before it aborted. */
#pragma once

#include "base/text.h"
#include "runtime/crash/site.h"

/* Appends a C string if it reads as a message. A long one is cut, and a final newline dropped. */
bool message_append(struct python *python, address_t address, struct text *out);

/* Appends the message of glibc's own checks or of assert(), if there is one. */
bool message_append_libcs(struct python *python, struct text *out);

struct fatal_error {
    bool was_called;
    size_t caller;    /* the frame that called it */
    bool is_inferred; /* the message is a string that the callers' frames hold */
    struct text message;
};

/* Looks for a call of Py_FatalError(). `error` starts zeroed, and its message may stay empty. */
MUST_CHECK bool fatal_error_find(const struct crash_site *site, struct fatal_error *error);
