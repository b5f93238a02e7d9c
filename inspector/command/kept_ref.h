/* A ref that is read now and reported later, so that a process can run on in between. */
#pragma once

#include "object/text/repr.h"
#include "report/report.h"

struct kept_ref {
    address_t address;
    const char *type; /* NULL if no object is there */
    struct text repr; /* its bytes lie in the arena */
    bool is_cut;
    const char *damage; /* why part of the repr is marked, or NULL */
};

MUST_CHECK bool kept_ref_make(struct python *python, address_t address, struct repr_budget budget,
                              struct arena *arena, struct kept_ref *ref);

/* NULL is null. */
void kept_ref_report(struct report *report, const char *key, const struct kept_ref *ref);
