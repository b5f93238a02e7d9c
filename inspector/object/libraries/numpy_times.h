/* Formats numpy's datetime64 and timedelta64. */
#pragma once

#include "object/read.h"

struct time_unit {
    uint32_t base; /* an NPY_DATETIMEUNIT */
    int32_t multiple;
};

MUST_CHECK bool time_unit_read(struct python *python, address_t address, struct time_unit *unit);

/* Appends a unit such as "25s" between two texts, or nothing for the generic unit. */
void time_unit_append(struct text *out, struct time_unit unit, const char *before,
                      const char *after);

/* Appends a time of this dtype.kind as an array shows it: a quoted date, or a number of units. */
void numpy_append_time(struct text *out, uint64_t kind, int64_t value, struct time_unit unit);
