/* Every unit of a binary's DWARF, in whichever file it lies. They are opened as they are needed. */
#pragma once

#include "layout/dwarf/dwarf_file.h"
#include "target/modules/binary.h"

struct units;

/* Takes the result of binary_debug_file(). */
struct units *units_open(struct binary *debug_file);
void units_close(struct units *units);

/* The file that the list starts from. */
struct dwarf_file *units_main_file(const struct units *units);

/* Returns STEP_DONE if the index is past the last unit. */
enum step units_at(struct units *units, size_t index, struct unit *unit);

/*
 * Adds a unit of dwz's side file to the list. Only imported ones belong to this binary: the rest
 * are those of other programs in the same package.
 */
MUST_CHECK bool units_import(struct units *units, struct die root);
