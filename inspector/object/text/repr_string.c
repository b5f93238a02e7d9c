/* Prints the characters of a string in quotes, within the budget. */
#include "base/utf8.h"
#include "object/text/printer.h"
#include "object/text/quote.h"

enum {
    SHORTEST_CUT = 12 /* characters shown of a string that starts as the budget ends */
};

/* Returns how many characters from the start stand for themselves, within either kind of quotes. */
static uint64_t count_plain(const uint8_t *units, uint64_t length)
{
    uint64_t count = 0;
    while (count < length && units[count] >= ' ' && units[count] <= '~' && units[count] != '\\' &&
           units[count] != '\'' && units[count] != '"')
        count++;
    return count;
}

bool print_characters(struct printer *printer, const struct characters *all, const char *prefix,
                      bool escapes_single_quote)
{
    struct python *python = printer->python;
    struct characters shown = *all;
    shown.length = min_u64(all->length, max_u64(printer_room(printer), SHORTEST_CUT));
    if (printer->budget.items)
        shown.length = min_u64(shown.length, printer->budget.items);
    const uint8_t *units = read_bytes(python, shown.data, shown.length * shown.width);
    if (!units)
        return false;

    uint64_t plain = shown.width == 1 ? count_plain(units, min_u64(shown.length, PIECE_BYTES)) : 0;
    char quote = quote_choose(units + plain, shown.length - plain, shown.width);
    uint32_t escaped = escapes_single_quote ? '\'' : (uint32_t)quote;
    bool only_ascii = shown.is_binary || python->features.python2;
    text_append(printer->out, prefix);
    text_append_char(printer->out, quote);
    uint64_t index = min_u64(plain, max_u64(printer_room(printer), SHORTEST_CUT));
    text_append_bytes(printer->out, units, index);
    while (index < shown.length && (index < SHORTEST_CUT || printer_room(printer)))
        quote_character(python, string_next(python, units, shown.width, shown.length, &index),
                        only_ascii, escaped, printer->out);
    text_append_char(printer->out, quote);
    /* The "…" goes outside the quotes, where it cannot be mistaken for content. */
    if (index < all->length)
        printer_cut(printer);
    return true;
}
