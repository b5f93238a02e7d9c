/* What is new in a heap since a baseline, which need not be of the same process. */
#pragma once

#include "heap/audit/audit.h"
#include "heap/audit/leaks.h"

/* Keeps as many leaks of each class, by its name, as it has gained. Those at new addresses are the
 * ones kept. */
MUST_CHECK bool baseline_subtract_leaks(struct leaks *leaks, const struct leaks *old);

/* Makes `fresh` a view of the findings that the baseline lacks: free only its vector. Findings are
 * alike if their kinds are, and their messages but for the addresses. */
MUST_CHECK bool baseline_subtract_findings(const struct audit *audit, const struct audit *old,
                                           struct audit *fresh);

/* The references to the instances of one class that neither objects nor roots hold. */
struct reference_growth {
    const char *type;
    int64_t references;
    int64_t unexplained; /* of those, the ones for which C memory has no pointer either */
    address_t example;   /* the instance that gained the most */
    int64_t example_gain;
};

typedef VECTOR(struct reference_growth) reference_growth_list;

/* The classes that have gained some, the most first, apart from the leaks that `leaks` still lists.
 */
MUST_CHECK bool baseline_find_growth(const struct leaks *leaks, const struct leaks *old,
                                     reference_growth_list *growth);
