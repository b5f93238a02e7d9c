#include "heap/interior.h"

#include "heap/allocators/allocators.h"
#include "heap/recognize.h"

bool check_not_interior(struct python *python, struct object object)
{
    struct prefix prefix;
    struct pool pool;
    if (!object_prefix(python, object, &prefix) ||
        !(mimalloc_pool_around(python, object.address, &pool) ||
          obmalloc_pool_around(python, object.address, &pool)) ||
        object.address < pool.first)
        return true;

    address_t block = object.address - (object.address - pool.first) % pool.block_size;
    struct payload payload = {block, pool.block_size, read_bytes(python, block, pool.block_size)};
    if (!payload.bytes || (recognize_payload(&payload) &&
                           payload.start + prefix.preheader + prefix.gc_head == object.address))
        return true;
    return fail_at(ERROR_CORRUPT, object.address,
                   "no object at " ADDRESS ": that is %" PRIu64 " bytes into the block at " ADDRESS,
                   object.address, object.address - block, block);
}
