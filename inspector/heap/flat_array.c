#include "heap/flat_array.h"

#include "base/error.h"

#include <sys/mman.h>

enum {
    LARGE_PAGE = 2 << 20
};

void *sparse_array(uint64_t last, size_t item_size)
{
    void *items = calloc(last + 1, item_size);
    return items || fail_no_memory() ? items : NULL;
}

void *flat_array(uint64_t last, size_t item_size)
{
    uint8_t *items = sparse_array(last, item_size);
    size_t skipped = -(uintptr_t)items % LARGE_PAGE;
    if (items && last * item_size >= skipped + LARGE_PAGE)
        madvise(items + skipped, (last * item_size - skipped) & -(size_t)LARGE_PAGE, MADV_HUGEPAGE);
    return items;
}
