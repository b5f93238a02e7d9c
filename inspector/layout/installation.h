/* The other files of the Python installation that a binary belongs to. */
#pragma once

#include "layout/dwarf/dwarf_catalog.h"

/* If the binary is a `python` that only starts a libpython, replaces it by that library. */
MUST_CHECK bool installation_follow_launcher(struct binary **binary,
                                             const struct target_options *options);

/*
 * The selected structs that the interpreter's own catalog lacks and that its extension modules in
 * lib-dynload define. Modules that are not at hand, or have no debug info, add nothing.
 */
struct catalog *installation_module_structs(struct binary *interpreter, const struct catalog *own,
                                            const struct selection *selection,
                                            const struct target_options *options);
