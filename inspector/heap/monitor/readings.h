/* The sizes that one round of a monitor measures: of each type, large holder and region. */
#pragma once

#include "heap/heap_cache.h"

enum reading_kind {
    READING_PROCESS,
    READING_REGION,
    READING_HOLDER,
    READING_SHARED, /* what only several parts of a holder keep alive together */
    READING_TYPE,
    READING_NATIVE, /* blocks of native memory that have one name */
};

struct reading {
    enum reading_kind kind;
    const char *name;
    int64_t bytes;
    int64_t count; /* of a type's instances or of blocks */

    /* These find a holder again when it has another path, or is no longer among the largest. */
    address_t object;
    address_t type;
    bool is_inferred;
};

struct readings {
    VECTOR(struct reading) all;        /* several may have the same name */
    const struct retention *retention; /* NULL without holders */
    struct arena arena;
};

static inline bool reading_has_count(const struct reading *reading)
{
    return reading->kind >= READING_TYPE;
}

static inline struct reading reading_of_resident_size(uint64_t bytes)
{
    return (struct reading){READING_PROCESS, "resident size", .bytes = (int64_t)bytes};
}

/* The readings are valid as long as the cache. `readings` starts zeroed. `smallest_holder` is kept
 * from round to round; NULL leaves out holders and native blocks. */
MUST_CHECK bool readings_take(struct heap_cache *cache, uint64_t *smallest_holder,
                              struct readings *readings);
void readings_free(struct readings *readings);

/* Returns what a holder of an earlier round retains now; 0 if it is gone. */
int64_t readings_measure_holder(const struct readings *readings, const struct reading *earlier);
