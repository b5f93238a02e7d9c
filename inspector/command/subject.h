/* A target that commands ask about, with its layout and all that has been read from one moment. */
#pragma once

#include "target/moment.h"

struct heap_cache;
struct layout;
struct layout_options;
struct python;

struct subject {
    struct target *target;
    struct layout *layout;
    struct python *python;
    struct heap_cache *heap_cache; /* exists whenever `python` does */
    struct moment_needs needs;     /* what the current question needs of a process */
    const char *name;              /* the word that a command opened it by, or NULL */
    struct subject *next;          /* in the session's list */
};

/* Each opens what the user named: a process id or a core file, or only a process id. */
struct target *subject_open_target(const char *name, const struct target_options *options);
struct target *subject_open_process(const char *digits, const struct target_options *options);

bool subject_is_process(const struct subject *subject);

/* Drops all that is valid for only one moment of the target. */
void subject_forget(struct subject *subject);

/* Closes the target and its layout too. The subject keeps its place in the list. */
void subject_close(struct subject *subject);
