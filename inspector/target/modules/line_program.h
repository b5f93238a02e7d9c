/*
 * Finds an address in one unit of .debug_line. libdw stores and sorts all of a unit's rows before
 * it answers, and link-time optimisation puts the whole interpreter into one unit.
 */
#pragma once

#include "base/vector.h"
#include "target/files.h"

struct line_row {
    uint64_t address;
    uint64_t file; /* an index into the unit's table of files */
    uint64_t line;
};

struct line_program {
    uint64_t header_size; /* from the start of the unit to its first instruction */
    uint8_t address_step;
    int8_t line_base;
    uint8_t line_range;
    uint8_t first_special;
    const uint8_t *operand_counts; /* of each standard opcode, from 1 on */
    VECTOR(struct line_stretch) stretches;
};

/* `bytes` start with the unit, and must outlive the program. Free it after a failure too. */
MUST_CHECK bool line_program_read(struct line_program *program, struct mapped_file bytes);
void line_program_free(struct line_program *program);

/* The last of the rows that cover the address. False if none does. */
bool line_program_find(const struct line_program *program, uint64_t address, struct line_row *row);

/* Rewrites the unit's length, so that other readers see its files and no rows. */
void line_program_hide_rows(const struct line_program *program, uint8_t *unit);
