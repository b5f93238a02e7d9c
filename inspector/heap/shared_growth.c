#include "heap/shared_growth.h"

enum {
    SHARED_TYPES = 4,          /* paths are sought for this many of the types that grew most */
    SMALLEST_SHARED_PART = 10, /* each has at least one part in this many of the shared growth */
};

bool shared_growth_find(const struct retention *old, const struct retention *new,
                        const change_list *holders, const change_list *types,
                        struct shared_growth *shared)
{
    int64_t growth = (int64_t)(retention_of_objects(new) - retention_of_objects(old));
    shared->bytes = growth;
    vector_for_each (change, holders)
        shared->bytes -= change->bytes;
    shared->is_much = growth > 0 && shared->bytes > growth / 4;
    int64_t least = shared->bytes / SMALLEST_SHARED_PART;
    for (size_t i = 0; shared->is_much && i < min_u64(types->count, SHARED_TYPES); i++) {
        const struct change *type = &types->items[i];
        CLEANUP(vector_free) change_list paths = {0};
        if (type->bytes > least && type->count > 0 && !growth_by_path(old, new, type, &paths))
            return false;
        vector_for_each (path, &paths) {
            if ((path == paths.items || path->bytes > least) &&
                !vector_push(&shared->paths, (struct grown_path){type->name, *path}))
                return false;
        }
    }
    return true;
}
