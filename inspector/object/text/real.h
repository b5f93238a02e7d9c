/* Formats a double as repr() does, with the fewest digits that read back as the same number. */
#pragma once

#include "base/text.h"

enum real_style {
    REAL_WITH_POINT, /* 1.0, as a float */
    REAL_BARE,       /* 1, as the real part of a complex */
    REAL_WITH_SIGN,  /* +1, as the imaginary part */
};

void real_append(struct text *out, double value, enum real_style style);
