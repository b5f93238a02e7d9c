/* A stand-in for GDB with one of the cores open, which checks each answer that it is given. */
#pragma once

#include "obhead/debugger.h"
#include "target/target.h"

struct debugger {
    char core_path[32];
    struct target *own_view;
    struct obhead_session *session;
    struct target *target; /* the session's */
    unsigned watch;
};

/* On cores/NUMBER; NULL if there is no such file. It stays open. */
struct debugger *debugger_on_core(uint8_t number);

/* Runs the line for a terminal, and again for JSON. */
void debugger_run(struct debugger *debugger, const char *line);

/* Does with the path what a printer does: describes its value, and lists the children. */
void debugger_expand(struct debugger *debugger, const char *path);
