/* Locates members of a private struct ("landmarks") by testing what each nearby offset holds. */
#pragma once

#include "layout/relocation.h"
#include "object/object.h"

/* An instance of the struct in the target, and the members that were located in it so far. */
struct probe {
    struct python *python;
    address_t address;
    uint64_t size; /* 0 unless the target states it */
    mark_list marks;
};

void probe_free(struct probe *probe);

struct landmark {
    struct field field; /* the assumed position; a field that the build lacks is skipped */

    /* Whether the member is at this address. If two nearby addresses pass, neither is used. */
    bool (*holds)(const struct probe *probe, address_t address);

    /* Optional: whether the member could be here without passing, as in a starting process. */
    bool (*may_hold)(const struct probe *probe, address_t address);
};

/* Locates each landmark in turn, between the marks around it. List the most reliable first. */
MUST_CHECK bool probe_find(struct probe *probe, const struct landmark *landmarks, size_t count);

/* Moves the struct's fields in the layout to where they were found. */
MUST_CHECK bool probe_relocate(const struct probe *probe, const struct shape *shape);

/* These two return 0 where memory cannot be read, so that a test treats it as a null pointer. */
uint64_t peek_word(struct python *python, address_t address);
uint64_t peek_field(struct python *python, address_t base, struct field field);

/* Whether there is an object of this kind, and not of a subclass. */
bool is_exactly(struct python *python, address_t address, enum kind_id kind);

/* Returns the value under a key, or 0 if there is no such key or no dict. */
address_t peek_item(struct python *python, address_t dict, const char *key);

/* Whether two words are the head of a circular doubly linked list, which may be empty. */
bool is_circular_list(struct python *python, address_t head);
