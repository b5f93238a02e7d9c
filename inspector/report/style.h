/* The terminal's escape sequence for each style. */
#pragma once

#include "report/report.h"

#define STYLE_RESET "\033[0m"

/* Returns NULL for plain text. */
static inline const char *style_sequence(enum style style)
{
    static const char *const sequences[] = {
        [STYLE_HEADING] = "\033[1m", [STYLE_NAME] = "\033[36m",    [STYLE_TYPE] = "\033[32m",
        [STYLE_FAINT] = "\033[2m",   [STYLE_WARNING] = "\033[33m",
    };
    return sequences[style];
}
