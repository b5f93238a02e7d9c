/*
 * Tells from a unit's raw bytes which names it cannot mention, many times faster than its entries
 * can be walked. A name in an entry is either its offset in .debug_str or the text itself, so a
 * unit that holds neither four bytes does not have it. The filter errs only towards "it may".
 */
#pragma once

#include "layout/dwarf/debug_file.h"

struct name_filter;

/* Whether names in this file are stored in the two ways above only. */
bool name_filter_suits(const struct debug_file *file);

/* The names, which are then known by their positions, must outlive the filter. */
struct name_filter *name_filter_create(const struct debug_file *file, const char *const *names,
                                       size_t count);
void name_filter_destroy(struct name_filter *filter);

/* Sets may_mention[position] for each name that the unit may hold. */
void name_filter_scan(const struct name_filter *filter, const struct unit *unit, bool *may_mention);
