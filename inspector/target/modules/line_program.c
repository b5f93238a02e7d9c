/* The state machine is that of DWARF 5, section 6.2, without the registers that we do not show. */
#include "target/modules/line_program.h"

#include "base/error.h"

#include <dwarf.h>
#include <string.h>

enum {
    STRETCH_ROWS = 256
};

/* A length of this value says that the real one follows, and that offsets have 64 bits. */
#define WIDE_FORMAT UINT32_MAX

struct machine {
    struct mapped_file rest;
    struct line_row row;
    bool ends_sequence;
};

/* Some rows of one sequence, kept as the machine was at the first of them. */
struct line_stretch {
    struct machine start;
    uint64_t end;
};

static const struct line_row sequence_start = {.file = 1, .line = 1};

/* As much of it as is there. */
static struct mapped_file take(struct mapped_file *rest, uint64_t size)
{
    struct mapped_file taken = {rest->bytes, min_u64(size, rest->size)};
    rest->bytes += taken.size;
    rest->size -= taken.size;
    return taken;
}

static uint64_t take_fixed(struct mapped_file *rest, size_t size)
{
    uint64_t value = 0;
    struct mapped_file taken = take(rest, size);
    memcpy(&value, taken.bytes, taken.size);
    return value;
}

static inline uint64_t take_leb128(struct mapped_file *rest, bool is_signed)
{
    uint64_t value = 0;
    for (unsigned shift = 0; rest->size && shift < 64; shift += 7) {
        uint64_t byte = *take(rest, 1).bytes;
        value |= (byte & 0x7f) << shift;
        if (!(byte & 0x80))
            return is_signed && byte & 0x40 ? value | ~UINT64_C(0x7f) << shift : value;
    }
    return value;
}

/* Each run_ function tells whether it made a row. */
static bool run_extended(struct machine *machine)
{
    struct mapped_file operands = take(&machine->rest, take_leb128(&machine->rest, false));
    uint64_t opcode = take_fixed(&operands, 1);
    if (opcode == DW_LNE_set_address)
        machine->row.address = take_fixed(&operands, sizeof machine->row.address);
    machine->ends_sequence = opcode == DW_LNE_end_sequence;
    return machine->ends_sequence;
}

static inline bool run_instruction(const struct line_program *program, struct machine *machine)
{
    struct mapped_file *rest = &machine->rest;
    struct line_row *row = &machine->row;
    unsigned opcode = *take(rest, 1).bytes;
    if (opcode >= program->first_special) {
        unsigned special = opcode - program->first_special;
        row->address += special / program->line_range * program->address_step;
        row->line += (uint64_t)(program->line_base + (int)(special % program->line_range));
        return true;
    }
    switch (opcode) {
    case 0:
        return run_extended(machine);
    case DW_LNS_copy:
        return true;
    case DW_LNS_advance_pc:
        row->address += take_leb128(rest, false) * program->address_step;
        break;
    case DW_LNS_const_add_pc:
        row->address +=
            (255U - program->first_special) / program->line_range * program->address_step;
        break;
    case DW_LNS_fixed_advance_pc:
        row->address += take_fixed(rest, sizeof(uint16_t));
        break;
    case DW_LNS_advance_line:
        row->line += take_leb128(rest, true);
        break;
    case DW_LNS_set_file:
        row->file = take_leb128(rest, false);
        break;
    default:
        for (unsigned count = program->operand_counts[opcode - 1]; count && rest->size; count--)
            take_leb128(rest, false);
    }
    return false;
}

/* False at the end of the unit. */
static inline bool next_row(const struct line_program *program, struct machine *machine)
{
    if (machine->ends_sequence)
        *machine = (struct machine){machine->rest, sequence_start, false};
    while (machine->rest.size)
        if (run_instruction(program, machine))
            return true;
    return false;
}

/* Leaves the instructions in `rest`. */
static bool read_header(struct line_program *program, struct mapped_file *rest)
{
    const uint8_t *start = rest->bytes;
    uint64_t size = take_fixed(rest, sizeof(uint32_t));
    size_t offset_size = size == WIDE_FORMAT ? sizeof(uint64_t) : sizeof(uint32_t);
    *rest = take(rest, size == WIDE_FORMAT ? take_fixed(rest, offset_size) : size);
    uint64_t version = take_fixed(rest, sizeof(uint16_t));
    take(rest, version >= 5 ? 2 : 0); /* the sizes of an address and of a segment */

    struct mapped_file header = take(rest, take_fixed(rest, offset_size));
    program->header_size = (uint64_t)(rest->bytes - start);
    program->address_step = (uint8_t)take_fixed(&header, 1);
    take(&header, version >= 4 ? 2 : 1); /* operations in an instruction, and default_is_stmt */
    program->line_base = (int8_t)take_fixed(&header, 1);
    program->line_range = (uint8_t)take_fixed(&header, 1);
    program->first_special = (uint8_t)take_fixed(&header, 1);
    program->operand_counts = header.bytes;
    return (version >= 2 && version <= 5 && program->line_range && program->first_special &&
            header.size >= program->first_special) ||
           fail(ERROR_CORRUPT, "a table of source lines is damaged");
}

/* The machine is at the sequence's first row, and is left at its last. */
static bool index_sequence(struct line_program *program, struct machine *machine)
{
    /* The linker leaves the rows of code that it dropped at 0, from where they may reach real code.
     */
    bool is_dropped = machine->row.address == 0;
    while (!machine->ends_sequence && machine->rest.size) {
        struct line_stretch stretch = {*machine, 0};
        for (int count = 0; count < STRETCH_ROWS && !machine->ends_sequence; count++)
            next_row(program, machine);
        stretch.end = machine->row.address;
        if (!is_dropped && stretch.start.row.address < stretch.end &&
            !vector_push(&program->stretches, stretch))
            return false;
    }
    return true;
}

static int compare_stretches(const void *left, const void *right)
{
    return compare_u64(((const struct line_stretch *)left)->start.row.address,
                       ((const struct line_stretch *)right)->start.row.address);
}

bool line_program_read(struct line_program *program, struct mapped_file bytes)
{
    *program = (struct line_program){0};
    if (!read_header(program, &bytes))
        return false;
    for (struct machine machine = {bytes, sequence_start, false}; next_row(program, &machine);)
        if (!index_sequence(program, &machine))
            return false;
    vector_sort(&program->stretches, compare_stretches);
    return true;
}

void line_program_free(struct line_program *program)
{
    vector_free(&program->stretches);
}

bool line_program_find(const struct line_program *program, uint64_t address, struct line_row *row)
{
    const struct line_stretch *stretch =
        vector_last_at_most(&program->stretches, start.row.address, address);
    if (!stretch || address >= stretch->end)
        return false;
    struct machine machine = stretch->start;
    do
        *row = machine.row;
    while (next_row(program, &machine) && machine.row.address <= address);
    return true;
}

void line_program_hide_rows(const struct line_program *program, uint8_t *unit)
{
    uint32_t narrow = 0;
    memcpy(&narrow, unit, sizeof narrow);
    size_t skipped = narrow == WIDE_FORMAT ? sizeof narrow : 0;
    size_t width = narrow == WIDE_FORMAT ? sizeof(uint64_t) : sizeof narrow;
    uint64_t size = program->header_size - skipped - width;
    memcpy(unit + skipped, &size, width);
}
