/* Ranks candidate names by their edit distance from a mistyped name. */
#include "base/nearest.h"

#include <string.h>
#include <strings.h>

/* A difference in case costs half as much as any other edit, so that such a name is preferred. */
enum {
    CASE_COST = 1,
    EDIT_COST = 2,
};

static unsigned replacement_cost(const char *from, const char *to)
{
    if (*from == *to)
        return 0;
    return strncasecmp(from, to, 1) == 0 ? CASE_COST : EDIT_COST;
}

/* The lowest cost of insertions, deletions, replacements and swaps of adjacent characters. */
static unsigned edit_distance(const char *from, size_t from_length, const char *to,
                              size_t to_length)
{
    unsigned rows[3][NEAREST_MAX_LENGTH + 1] = {0};
    for (size_t i = 0; i <= from_length; i++) {
        unsigned *row = rows[i % 3];
        const unsigned *above = rows[(i + 2) % 3];
        const unsigned *two_above = rows[(i + 1) % 3];
        for (size_t j = 0; j <= to_length; j++) {
            if (!i || !j) {
                row[j] = (unsigned)(i + j) * EDIT_COST;
                continue;
            }
            row[j] = min_u64(min_u64(above[j], row[j - 1]) + EDIT_COST,
                             above[j - 1] + replacement_cost(&from[i - 1], &to[j - 1]));
            if (i > 1 && j > 1 && from[i - 1] == to[j - 2] && from[i - 2] == to[j - 1])
                row[j] = min_u64(row[j], two_above[j - 2] + EDIT_COST);
        }
    }
    return rows[from_length % 3][to_length];
}

void nearest_offer(struct nearest *nearest, const char *candidate)
{
    size_t wanted_length = strlen(nearest->wanted);
    size_t length = strlen(candidate);
    size_t longer = max_u64(wanted_length, length);
    if (longer > NEAREST_MAX_LENGTH)
        return;

    unsigned tolerance = (unsigned)(longer + 1) / 3 * EDIT_COST + CASE_COST;
    unsigned distance = edit_distance(nearest->wanted, wanted_length, candidate, length);
    bool abbreviated = wanted_length >= 3 && !strncmp(candidate, nearest->wanted, wanted_length);
    if (abbreviated)
        distance = min_u64(distance, tolerance);
    if (distance <= tolerance && (!*nearest->name || distance < nearest->distance)) {
        memcpy(nearest->name, candidate, length + 1);
        nearest->distance = distance;
    }
}
