/* How a target's process was started, and when its core was taken. */
#pragma once

#include "base/text.h"
#include "target/target.h"

struct command_line {
    struct text words; /* each ends with a NUL; empty if they are not known */
    bool is_summary;   /* there is one word, in which a core has joined the first 80 bytes */
};

/* These fill a zeroed command line. A process may have replaced its own by a title. */
void target_command_line(struct target *target, struct command_line *line);
void process_command_line(pid_t pid, struct command_line *line);
void command_line_free(struct command_line *line);

/* Appends the words as a shell would take them. A lone word, such as a title, is not quoted. */
void command_line_format(struct text *out, const struct command_line *line);

enum time_source {
    TIME_UNKNOWN,
    TIME_FROM_SNAPSHOT,  /* which records the pause */
    TIME_FROM_FILE_NAME, /* that systemd-coredump gave it */
    TIME_FROM_FILE_TIME, /* of the last change, which a plain copy sets anew */
};

struct core_time {
    enum time_source source;
    time_t seconds; /* since 1970 */
};

/* Neither the kernel nor gcore writes the time into a core. */
struct core_time target_core_time(const struct target *target);
