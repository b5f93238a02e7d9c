/* Keeps the pages that were fetched from a process or a host, so that each is fetched once. */
#include "target/internal.h"
#include "target/regions.h"

enum {
    TRUSTED_SIZE = 16 * SMALLEST_PAGE,
    MAX_BYTES_IN_PLACE = 64 << 20,
};

/*
 * Fails if a page was fetched too late for the moment, or if a copy would be cheaper by now.
 * Read-only file pages are exempt, because modules keep what they learn of those beyond the moment.
 */
static bool check_moment(struct target *target, address_t address)
{
    const struct region *region =
        target_is_paused(target) ? target_region_at(target, address) : NULL;
    if (region && (region->writable || !region->path) &&
        (target->pause_has_expired || target->cache.bytes > MAX_BYTES_IN_PLACE))
        return target_lose_moment(target, &target->needs_copy);
    return true;
}

/* Whether a long range is worth fetching: a damaged length seldom ends in readable memory. */
static bool seems_readable(struct target *target, address_t start, address_t end)
{
    while (target->regions.count && start < end) {
        const struct region *region = target_region_at(target, start);
        if (!region || !region->readable)
            return fail_at(ERROR_MISSING, start, "not mapped");
        start = region->end;
    }
    uint8_t last = 0;
    return target->fetch(target, end - 1, &last, 1) ||
           fail_at(ERROR_MISSING, end - 1, "not mapped");
}

/* The buffer doubles, so that it is never much larger than what has proved to be there. */
static struct window *fetch_window(struct target *target, address_t start, uint64_t size)
{
    struct window *window = NULL;
    for (uint64_t done = 0; done < size;) {
        uint64_t step = min_u64(size - done, max_u64(done, TRUSTED_SIZE));
        struct window *grown = realloc(window, sizeof *window + done + step);
        if (!grown) {
            free(window);
            (void)fail_no_memory();
            return NULL;
        }
        window = grown;
        size_t count = target->fetch(target, start + done, (uint8_t *)(window + 1) + done, step);
        done += count;
        target->cache.bytes += count;
        if (!check_moment(target, start) ||
            (count < step && !fail_at(ERROR_MISSING, start + done, "not readable"))) {
            free(window);
            return NULL;
        }
        *window = (struct window){start, done, (uint8_t *)(window + 1)};
    }
    return window;
}

/* Takes over the window. Each page maps to the window that reaches furthest from it. */
static bool remember(struct page_cache *cache, struct window *window)
{
    if (!vector_push(&cache->owned, window)) {
        free(window);
        return false;
    }
    address_t end = window->start + window->size;
    for (address_t page = window->start; page < end; page += SMALLEST_PAGE) {
        const struct window *known = address_map_get(&cache->windows, page);
        if ((!known || known->start + known->size < end) &&
            !address_map_put(&cache->windows, page, window))
            return false;
    }
    return true;
}

bool page_cache_window(struct target *target, address_t address, uint64_t size,
                       struct window *window)
{
    LOCK_TARGET(target);
    address_t start = address & -(address_t)SMALLEST_PAGE;
    address_t end = align_up(address + size, SMALLEST_PAGE);
    struct window *found = address_map_get(&target->cache.windows, start);
    if (end <= start)
        return fail_at(ERROR_MISSING, address, "not mapped");
    if (!found || found->start + found->size < end) {
        found = end - start <= TRUSTED_SIZE || seems_readable(target, start, end)
                    ? fetch_window(target, start, end - start)
                    : NULL;
        if (!found && error_last()->code == ERROR_MISSING)
            return fail_at(ERROR_MISSING, max_u64(address, error_last()->address), "not readable");
        if (!found || !remember(&target->cache, found))
            return false;
    }
    *window = *found;
    return true;
}

void page_cache_free(struct page_cache *cache)
{
    vector_for_each (window, &cache->owned)
        free(*window);
    vector_free(&cache->owned);
    address_map_free(&cache->windows);
    cache->bytes = 0;
}
