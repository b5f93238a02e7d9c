/* Compares leaks and findings with a baseline, which need not be of the same process. */
#pragma once

#include "heap/audit/audit.h"
#include "heap/audit/leaks.h"

/* Keeps only as many leaks as each class name has gained, and prefers those at new addresses. */
MUST_CHECK bool baseline_subtract_leaks(struct leaks *leaks, const struct leaks *old);

/* Makes `fresh` a view of the findings that the baseline lacks: free only its vector. Findings
 * match if their kinds are equal, and their messages apart from addresses. */
MUST_CHECK bool baseline_subtract_findings(const struct audit *audit, const struct audit *old,
                                           struct audit *fresh);

/* The references to the instances of one class that neither objects nor roots hold. */
struct reference_growth {
    const char *type;
    int64_t references;
    int64_t unexplained; /* the part for which C memory has no pointer either */
    address_t example;   /* the instance that gained the most */
    int64_t example_gain;
};

typedef VECTOR(struct reference_growth) reference_growth_list;

/* Lists the classes that gained such references, the most first. Skips the objects in `leaks`. */
MUST_CHECK bool baseline_find_growth(const struct leaks *leaks, const struct leaks *old,
                                     reference_growth_list *growth);
