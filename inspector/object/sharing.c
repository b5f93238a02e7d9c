#include "object/sharing.h"

#include "object/integer.h"

/* Arithmetic can make a second object with a small value, so the value alone does not tell. */
static bool find_in_int_cache(struct python *python, struct object object, struct sharing *sharing)
{
    struct field cache = python->layout->interpreter_state.small_ints;
    int64_t largest =
        python->version >= LARGER_INT_CACHE_SINCE ? LARGEST_CACHED_INT_LATER : LARGEST_CACHED_INT;
    int64_t value = 0;
    if (!integer_read(python, object.address, &value))
        return error_last()->code == ERROR_UNSUPPORTED;
    if (value < SMALLEST_CACHED_INT || value > largest)
        return true;

    /* Python 2 makes every such int through its cache. */
    sharing->is_cached_int = sharing->is_static || object.type->kind_id == KIND_MACHINE_INT;
    address_t cached = 0;
    if (cache.present && python->interpreter &&
        !read_field(python, python->interpreter + (value - SMALLEST_CACHED_INT) * WORD, cache,
                    &cached))
        return false;
    sharing->is_cached_int |= cached == object.address;
    return true;
}

bool sharing_of(struct python *python, struct object object, struct sharing *sharing)
{
    const struct layout *layout = python->layout;
    enum kind_id kind = object.type->kind_id;
    *sharing = (struct sharing){.is_static = target_module_at(python->target, object.address)};
    if (object.type != object.type->kind_type)
        return true;
    if (kind == KIND_MACHINE_INT || kind == KIND_INTEGER)
        return find_in_int_cache(python, object, sharing);

    uint64_t interned = 0;
    struct field state = kind == KIND_STR ? layout->ascii.interned : layout->byte_string.interned;
    if (is_string(object) && !read_field(python, object.address, state, &interned))
        return false;
    sharing->is_interned = interned != 0;
    return true;
}
