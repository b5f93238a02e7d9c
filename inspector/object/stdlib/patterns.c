/* Prints a compiled regular expression, as Modules/_sre/sre.c does, but without cutting it at 200.
 */
#include "object/known/known_class.h"
#include "object/text/printer.h"

/* Modules/_sre/sre_constants.h: the flags from the lowest bit on. */
static const char *const flag_names[] = {"TEMPLATE", "IGNORECASE", "LOCALE", "MULTILINE", "DOTALL",
                                         "UNICODE",  "VERBOSE",    "DEBUG",  "ASCII"};
enum {
    FLAG_LOCALE = 1 << 2,
    FLAG_UNICODE = 1 << 5,
    FLAG_ASCII = 1 << 8,
};

static bool print_pattern(struct printer *printer, struct object object)
{
    struct python *python = printer->python;
    struct object source;
    uint64_t flags = 0;
    if (!known_open_stored(python, object, "pattern", &source) ||
        !known_read_member(python, object, "flags", &flags) ||
        !print_text(printer, "re.compile(") || !print_inner(printer, object, source.address))
        return false;
    bool is_implied = !python->features.python2 && is_string(source) &&
                      (flags & (FLAG_LOCALE | FLAG_UNICODE | FLAG_ASCII)) == FLAG_UNICODE;
    if (is_implied)
        flags ^= FLAG_UNICODE;

    const char *separator = ", ";
    for (size_t bit = 0; bit < COUNT_OF(flag_names); bit++) {
        if (flags >> bit & 1) {
            text_printf(printer->out, "%sre.%s", separator, flag_names[bit]);
            separator = "|";
        }
    }
    uint64_t unnamed = flags >> COUNT_OF(flag_names) << COUNT_OF(flag_names);
    if (unnamed)
        text_printf(printer->out, "%s%#" PRIx64, separator, unnamed);
    return print_text(printer, ")");
}

const struct known_class pattern_class = {
    .names = {"re.Pattern", "_sre.SRE_Pattern"},
    .print = print_pattern,
};
