#include "runtime/waits/resolve.h"

#include "runtime/stacks/details.h"
#include "runtime/waits/deadlocks.h"

bool waits_resolve(struct stack_snapshot *snapshot)
{
    CLEANUP(address_map_free) struct address_map first_waits = {0};
    vector_for_each (owner, &snapshot->owners) {
        struct wait *wait = &owner->wait;
        if (!wait->object)
            continue;
        struct wait *first = address_map_get(&first_waits, wait->object);
        if (first) {
            wait->type = first->type;
            wait->is_shared = first->is_shared = true;
        } else if (!stack_snapshot_read_type(snapshot, wait->object, &wait->type) ||
                   !address_map_put(&first_waits, wait->object, wait)) {
            return false;
        }
    }
    return deadlocks_find(snapshot);
}
