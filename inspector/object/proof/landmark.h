/* Finds members of a private struct by what they hold. */
#pragma once

#include "layout/relocation.h"
#include "object/object.h"

/* One instance of the struct, and what is known of it so far. */
struct probe {
    struct python *python;
    address_t address;
    uint64_t size; /* 0 unless the target states it */
    mark_list marks;
};

void probe_free(struct probe *probe);

struct landmark {
    struct field field; /* where it is assumed to be; one that the build lacks is passed over */

    /* Whether the member is at this address. A nearby one that holds too leaves it unfound. */
    bool (*holds)(const struct probe *probe, address_t address);

    /* If not NULL: whether it could be there all the same, as in a starting or ending process. */
    bool (*may_hold)(const struct probe *probe, address_t address);
};

/* Seeks each in turn, between the marks on either side of it: so list the surest first. */
MUST_CHECK bool probe_find(struct probe *probe, const struct landmark *landmarks, size_t count);

/* Puts what was found into the layout. */
MUST_CHECK bool probe_relocate(const struct probe *probe, const struct shape *shape);

/* For the tests of landmarks, to which memory that cannot be read is like a null pointer. */
uint64_t peek_word(struct python *python, address_t address);
uint64_t peek_field(struct python *python, address_t base, struct field field);

/* Whether there is an object of this kind, and not of a subclass. */
bool is_exactly(struct python *python, address_t address, enum kind_id kind);

/* The value under a key; 0 if it is not there, or if there is no dict. */
address_t peek_item(struct python *python, address_t dict, const char *key);

/* Whether two words head a doubly linked ring, which may be empty. */
bool is_circular_list(struct python *python, address_t head);
