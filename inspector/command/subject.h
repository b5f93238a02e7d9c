/* A target, with all that has been learned of it. Under a debugger it outlasts a command. */
#pragma once

#include "target/moment.h"

struct layout;
struct layout_options;
struct python;

struct subject {
    struct target *target;
    struct layout *layout;
    struct python *python;
    struct moment_needs needs; /* of the question in hand, if the target is a process */
    void *kept;                /* see subject_keep() */
    void (*destroy_kept)(void *kept);
};

/* Opens what the user named: a process id or a core file. */
struct target *subject_open_target(const char *name, const struct target_options *options);
struct target *subject_open_process(const char *digits, const struct target_options *options);

/* Takes over something costly that was made from `python`, until the target runs. */
void subject_keep(struct subject *subject, void *kept, void (*destroy)(void *kept));

/* Drops what holds only while the target stands still. */
void subject_forget(struct subject *subject);

/* Leaves the subject empty. */
void subject_close(struct subject *subject);
