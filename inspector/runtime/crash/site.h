/* The C frames of the thread that crashed, from the one that the signal interrupted outwards. */
#pragma once

#include "object/python.h"
#include "target/fault.h"

enum {
    MOST_RUNTIME_FRAMES = 48 /* between the code that asks for an abort and the signal */
};

struct crash_site {
    struct python *python;
    const struct native_thread *thread;
    const struct native_frame *frames;
    size_t count;
    size_t before_python; /* how many of the frames lie inside the innermost Python frame */
    const struct fault *fault;
};

/* Returns the name of the function around an address, or "". */
const char *code_name(struct target *target, address_t address);

/* Whether the name of the address's module starts with one of the prefixes, which end with NULL. */
bool code_is_in(struct target *target, address_t address, const char *const *prefixes);

/* Whether the address is in the library of C or C++, which faults only on what it is given. */
bool code_is_runtimes(struct target *target, address_t address);

bool site_is_interpreters(const struct crash_site *site, size_t frame);

/* Returns the name of a frame's function, or "". Stripping leaves none to the cold part of an
 * exported function, so that gets the name which its caller has called. */
const char *site_function(const struct crash_site *site, size_t frame);

/* Returns the first of `most` frames that is in this function, or SIZE_MAX. */
size_t site_find_function(const struct crash_site *site, size_t most, const char *name);

/* Returns the first frame outside the libraries of C and C++, or the number of frames. */
size_t site_skip_runtime(const struct crash_site *site);
