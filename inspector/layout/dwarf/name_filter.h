/*
 * Tells from a unit's raw bytes which names it cannot mention, many times faster than its entries
 * can be walked. A name in an entry is either its offset in .debug_str or the text itself, so a
 * unit that holds neither four bytes does not have it. The filter errs only towards "it may".
 */
#pragma once

#include "layout/dwarf/debug_file.h"

struct name_filter;

/* Whether this file stores names in the two ways above only, and each name fills four bytes. */
bool name_filter_suits(const struct debug_file *file, const char *const *names, size_t count);

/* The names, which are then known by their positions, must outlive the filter. */
struct name_filter *name_filter_create(const struct debug_file *file, const char *const *names,
                                       size_t count);
void name_filter_destroy(struct name_filter *filter);

struct mentions {
    bool *of_name;            /* by position */
    VECTOR(uint64_t) offsets; /* within .debug_info, ascending */
};

/* Replaces the mentions with the unit's, leaving out those of the settled names. */
MUST_CHECK bool name_filter_scan(const struct name_filter *filter, const struct unit *unit,
                                 const bool *is_settled, struct mentions *mentions);
