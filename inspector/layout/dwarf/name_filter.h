/*
 * Rules out units that cannot mention a name, many times faster than walking their entries. An
 * entry stores a name as its offset in .debug_str or as inline text, so a unit mentions the name
 * only if it contains that offset or the name's first four bytes. The filter has false positives,
 * but no false negatives.
 */
#pragma once

#include "layout/dwarf/dwarf_file.h"

struct name_filter;

/* Whether this file stores names in the two ways above only, and each name fills four bytes. */
bool name_filter_suits(const struct dwarf_file *file, const char *const *names, size_t count);

/* The names, which are then known by their positions, must outlive the filter. */
struct name_filter *name_filter_create(const struct dwarf_file *file, const char *const *names,
                                       size_t count);
void name_filter_destroy(struct name_filter *filter);

struct mentions {
    bool *of_name;            /* by position */
    VECTOR(uint64_t) offsets; /* within .debug_info, ascending */
};

/* Replaces the mentions with the unit's, leaving out those of the settled names. */
MUST_CHECK bool name_filter_scan(const struct name_filter *filter, const struct unit *unit,
                                 const bool *is_settled, struct mentions *mentions);
