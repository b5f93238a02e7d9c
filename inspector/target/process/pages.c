#include "target/process/pages.h"

#include "target/regions.h"

#include <errno.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/uio.h>

enum {
    PAGES_PER_LOOKUP = 512,
    SHORT_READ = 8 * SMALLEST_PAGE, /* for which a look at the page map costs more than it saves */
};

/* Bits of an entry in /proc/PID/pagemap. */
#define ENTRY_PRESENT (UINT64_C(1) << 63)
#define ENTRY_SWAPPED (UINT64_C(1) << 62)
#define ENTRY_GUARD (UINT64_C(1) << 58)
#define ENTRY_EXCLUSIVE (UINT64_C(1) << 56)

/* The categories of PAGEMAP_SCAN. */
enum {
    SCAN_PRESENT = 1 << 3,
    SCAN_SWAPPED = 1 << 4,
    SCAN_ZERO_PAGE = 1 << 5,
};

uint64_t pages_size(const struct target *target)
{
    return target->live_thread ? (uint64_t)getpagesize() : SMALLEST_PAGE;
}

static bool read_entries(const struct target *target, address_t start, size_t count,
                         uint64_t *entries)
{
    size_t size = count * sizeof *entries;
    off_t offset = (off_t)(start / pages_size(target) * sizeof *entries);
    return target->page_map >= 0 && pread(target->page_map, entries, size, offset) == (ssize_t)size;
}

void pages_close(struct target *target)
{
    close_descriptor(&target->memory);
    close_descriptor(&target->page_map);
    target->memory = target->page_map = -1;
}

bool pages_open(struct target *target)
{
    pages_close(target);
    /* Some sandboxes give a map that is all zeros, so it must first show a page that is in use. */
    uint64_t entry = 0;
    target->page_map = process_open_file(target->live_thread, "pagemap");
    if (!read_entries(target, target_auxiliary_value(target, AT_RANDOM), 1, &entry) ||
        !(entry & (ENTRY_PRESENT | ENTRY_SWAPPED)))
        pages_close(target);
    target->memory = process_open_file(target->live_thread, "mem");
    return target->memory >= 0;
}

static enum page_state state_when_absent(const struct region *region)
{
    if (region_is_anonymous(region))
        return PAGE_UNTOUCHED;
    return region->path ? PAGE_IN_FILE : PAGE_UNKNOWN;
}

/* A guard page has no contents, and the kernel's cores show it as zeros too. */
static enum page_state state_of(uint64_t entry, enum page_state when_absent)
{
    if (entry & ENTRY_GUARD)
        return PAGE_UNTOUCHED;
    if (!(entry & ENTRY_PRESENT))
        return entry & ENTRY_SWAPPED ? PAGE_SWAPPED : when_absent;
    return entry & ENTRY_EXCLUSIVE ? PAGE_EXCLUSIVE : PAGE_SHARED;
}

void pages_look_up(const struct target *target, const struct region *region, address_t start,
                   size_t count, uint8_t *states)
{
    enum page_state when_absent = state_when_absent(region);
    for (size_t done = 0; done < count; done += PAGES_PER_LOOKUP) {
        uint64_t entries[PAGES_PER_LOOKUP];
        size_t step = min_u64(count - done, PAGES_PER_LOOKUP);
        bool is_known = read_entries(target, start + done * pages_size(target), step, entries);
        for (size_t page = 0; page < step; page++)
            states[done + page] = is_known ? state_of(entries[page], when_absent) : PAGE_UNKNOWN;
    }
}

/* PAGEMAP_SCAN, from Linux 6.7, passes over an empty page table in one step. */
static bool scan_for(const struct target *target, uint64_t categories, uint64_t max_pages,
                     struct page_run *range)
{
    struct {
        uint64_t start, end, categories;
    } found = {range->end, range->end, 0};
    struct {
        uint64_t size, flags, start, end, walk_end, results, result_count, max_pages;
        uint64_t inverted, required, any_of, returned;
    } scan = {.size = sizeof scan,
              .start = range->start,
              .end = range->end,
              .results = (uintptr_t)&found,
              .result_count = 1,
              .max_pages = max_pages,
              .any_of = categories};
    if (ioctl(target->page_map, _IOWR('f', 16, scan), &scan) < 0)
        return false;
    range->start = found.start;
    range->end = found.end;
    return true;
}

address_t pages_skip_absent(const struct target *target, address_t start, address_t end)
{
    struct page_run range = {start, end, PAGES_ABSENT};
    scan_for(target, SCAN_PRESENT | SCAN_SWAPPED, 1, &range);
    return range.start;
}

bool pages_find_zero(const struct target *target, address_t start, address_t end,
                     struct page_run *found)
{
    *found = (struct page_run){start, end, PAGES_ABSENT};
    return scan_for(target, SCAN_ZERO_PAGE, 0, found);
}

/* process_vm_readv() is fastest, but pins each page, so the kernel copies one that is shared. */
static size_t read_pinned(const struct target *target, address_t address, void *buffer, size_t size)
{
    struct iovec theirs = {.iov_len = size};
    memcpy(&theirs.iov_base, &address, sizeof theirs.iov_base);
    ssize_t count =
        process_vm_readv(target->live_thread, &(struct iovec){buffer, size}, 1, &theirs, 1, 0);
    return count < 0 ? 0 : (size_t)count;
}

static size_t read_unpinned(struct target *target, address_t address, void *buffer, size_t size)
{
    ssize_t count = TEMP_FAILURE_RETRY(pread(target->memory, buffer, size, (off_t)address));
    if (count == 0)
        target->has_exited = true;
    return count < 0 ? 0 : (size_t)count;
}

/* map_files needs privilege, and the path may name another file by now. */
static int open_mapped_file(const struct target *target, const struct region *region)
{
    int descriptor = process_open_mapping(target->live_thread, region);
    if (descriptor < 0 && !region->deleted)
        descriptor = file_open(target->root, region->path);
    struct stat status;
    if (descriptor >= 0 && fstat(descriptor, &status) == 0 && status.st_ino == region->inode)
        return descriptor;
    close_descriptor(&descriptor);
    return -1;
}

/* The rest of the file's last page is zeros, and the pages after that cannot be read. */
static size_t read_from_file(const struct target *target, const struct region *region,
                             address_t address, uint8_t *buffer, size_t size)
{
    CLEANUP(close_descriptor) int file = open_mapped_file(target, region);
    off_t offset = (off_t)(region->file_offset + (address - region->start));
    ssize_t count = file < 0 ? -1 : TEMP_FAILURE_RETRY(pread(file, buffer, size, offset));
    if (count <= 0)
        return 0;
    size_t mapped = min_u64(size, align_up(address + (size_t)count, pages_size(target)) - address);
    memset(buffer + count, 0, mapped - (size_t)count);
    return mapped;
}

size_t pages_read(struct target *target, const struct region *region, enum page_state state,
                  address_t address, uint8_t *buffer, size_t size)
{
    if (!target->live_thread)
        return target->fetch(target, address, buffer, size);
    /* /proc/PID/mem would read a device's registers, which process_vm_readv() refuses to do. */
    if (region_is_device(region))
        return read_pinned(target, address, buffer, size);
    size_t done = 0;
    if (state == PAGE_UNTOUCHED)
        memset(buffer, 0, done = size);
    else if (state == PAGE_IN_FILE)
        done = read_from_file(target, region, address, buffer, size);
    else if (state == PAGE_EXCLUSIVE)
        done = read_pinned(target, address, buffer, size);
    return done < size ? done + read_unpinned(target, address + done, buffer + done, size - done)
                       : done;
}

/* Reads some of the bytes, and returns 0 only if the first cannot be read. */
static size_t read_some(struct target *target, address_t address, uint8_t *buffer, size_t size)
{
    const struct region *region = target_region_at(target, address);
    if (!region || !region->readable)
        return 0;
    uint64_t page_size = pages_size(target);
    uint64_t skipped = address % page_size;
    size = min_u64(min_u64(size, region->end - address), PAGES_PER_LOOKUP * page_size - skipped);
    /* An untouched page that is read this way is mapped to the kernel's one page of zeros. */
    if (!region->path && size <= SHORT_READ)
        return pages_read(target, region, PAGE_UNKNOWN, address, buffer, size);

    uint8_t states[PAGES_PER_LOOKUP] = {0};
    size_t count = align_up(skipped + size, page_size) / page_size;
    pages_look_up(target, region, address - skipped, count, states);
    size = min_u64(size, run_end(states, 0, count) * page_size - skipped);
    return pages_read(target, region, states[0], address, buffer, size);
}

size_t pages_fetch(struct target *target, address_t address, void *buffer, size_t size)
{
    size_t done = 0;
    for (size_t count = 1; count && done < size; done += count)
        count = read_some(target, address + done, (uint8_t *)buffer + done, size - done);
    return done;
}
