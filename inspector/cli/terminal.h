/* Standard output, the progress line on standard error, and Ctrl-C. */
#pragma once

#include "obhead/obhead.h"

struct terminal {
    uint64_t next_progress; /* in microseconds */
    bool wants_progress;
    bool shows_progress;
    bool outlives_signal; /* the command answers after Ctrl-C, and the program ends as usual */
};

struct obhead_output terminal_open(struct terminal *terminal, bool outlives_signal);

/* Erases the progress line. After Ctrl-C, ends the program as the signal would have. */
void terminal_close(struct terminal *terminal);

/* Prints an error message on stderr. */
void terminal_print_error(const char *message);
