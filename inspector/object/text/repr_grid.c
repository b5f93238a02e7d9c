/* Prints the elements of an array in nested brackets: all if they fit, or else those at its ends.
 */
#include "object/text/printer.h"
#include "target/moment.h"

enum {
    BYTES_PER_ELEMENT = 12, /* an estimate, to tell whether all are worth trying */
    MOST_AT_EACH_END = 3,
};

struct grid_walk {
    struct printer *printer;
    const struct grid *grid;
    uint64_t at_each_end;
    uint64_t position[MAX_GRID_RANK];
};

static bool print_dimension(struct grid_walk *walk, uint32_t dimension)
{
    struct printer *printer = walk->printer;
    if (dimension == walk->grid->rank)
        return walk->grid->print_element(printer, walk->grid->context, walk->position);
    uint64_t extent = walk->grid->extents[dimension];
    uint64_t printed = 0;
    text_append_char(printer->out, '[');
    for (uint64_t i = 0; i < extent && print_next_item(printer, &printed); i++) {
        walk->position[dimension] = i;
        if (i == walk->at_each_end && extent - i > i) {
            printer_cut(printer);
            i = extent - i - 1;
        } else if (!print_dimension(walk, dimension + 1)) {
            return false;
        }
    }
    return print_text(printer, "]");
}

static uint64_t count_elements(const struct grid *grid)
{
    uint64_t count = 1;
    for (size_t i = 0; i < grid->rank; i++)
        count *= grid->extents[i];
    return count;
}

static bool print_as_many_as_fit(struct printer *printer, const struct grid *grid, bool may_retry)
{
    uint64_t count = count_elements(grid);
    uint64_t most = printer->budget.items ? printer->budget.items : UINT64_MAX;
    bool may_fit = count <= min_u64(most, printer_room(printer) / BYTES_PER_ELEMENT);
    struct grid_walk walk = {printer, grid, may_fit ? UINT64_MAX : MOST_AT_EACH_END, {0}};
    if (!count)
        return print_text(printer, "[]");
    for (size_t start = printer_position(printer);;) {
        if (!print_dimension(&walk, 0))
            return false;
        if (!may_retry || printer_position(printer) <= printer->budget.bytes ||
            walk.at_each_end == 1 || !printer_rewind(printer, start))
            return true;
        walk.at_each_end = min_u64(walk.at_each_end - 1, MOST_AT_EACH_END);
    }
}

bool print_grid(struct printer *printer, const struct grid *grid)
{
    struct python *python = printer->python;
    /* A passing mention is not worth a second, longer pause, which a changed buffer would cause. */
    bool is_in_passing = printer->budget.bytes <= REPR_BRIEF.bytes;
    if (is_in_passing && target_left_out(python->target, grid->middle))
        return printer_cut(printer);

    size_t start = printer_position(printer);
    unsigned retries = printer->retrying_levels;
    printer->retrying_levels = 0;
    printer->depth += LARGE_FRAME_LEVELS + grid->rank;
    bool printed = print_as_many_as_fit(printer, grid, retries);
    printer->depth -= LARGE_FRAME_LEVELS + grid->rank;
    printer->retrying_levels = retries;
    if (printed || !error_is_damage())
        return printed;
    /* Cores often leave out such buffers, and the rest of the text still holds. */
    printer_rewind(printer, start);
    return is_in_passing && read_was_unsaved(python) ? printer_cut(printer)
                                                     : printer_mark_damage(printer);
}
