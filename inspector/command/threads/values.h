/*
 * Reports the values in frames. Many frames hold the same objects, so short reprs are cached, up to
 * a fixed total. Any other value is read from the target while it is written.
 */
#pragma once

#include "base/address_map.h"
#include "command/ref.h"

/* Set `request` and `budget`, and zero the rest. */
struct value_cache {
    struct request *request;
    struct repr_budget budget;
    struct address_map kept; /* to a struct kept_ref each */
    struct arena arena;
    size_t kept_bytes;
    const char *damage; /* the first in a kept value, or NULL */
    bool needs_target;  /* a value was too long to keep, or the cache was full */
};

void value_cache_free(struct value_cache *values);

/* Reads a value ahead of reporting it. Returns NULL if its repr was not kept whole. */
const struct kept_ref *value_cache_keep(struct value_cache *values, address_t address);

/* Adds the keys of the value's ref to the open record. */
void value_add(struct value_cache *values, address_t address);

/* Reports the value's ref, or null for address 0. */
void value_report(struct value_cache *values, const char *key, address_t address);
