#include "target/process/bulk_data.h"

#include "target/process/pages.h"
#include "target/regions.h"
#include "target/scratch.h"

#include <errno.h>
#include <libdeflate.h>
#include <string.h>

enum {
    SHORTEST_RUN = 128 << 10,
    WORD_SIZE = sizeof(uint64_t),

    /* glibc's malloc/malloc.c: a chunk's second word is its size, with flags in the low bits. */
    CHUNK_ALIGNMENT = 16,
    SMALLEST_CHUNK = 32,
    PREVIOUS_IN_USE = 1,
    IS_MAPPED = 2,
    OTHER_ARENA = 4,
    MOST_HEADERS = 4, /* a page with more such words is an array of integers */
};

struct bulk_data *bulk_data_create(struct target *target, uint64_t page_count)
{
    size_t page_bytes = sizeof(uint32_t) + sizeof(uint8_t);
    struct bulk_data *data = allocate_zeroed(sizeof *data + (page_count + 1) * page_bytes);
    if (data)
        *data = (struct bulk_data){target, page_count,
                                   .is_omitted = (uint8_t *)(data->checksums + page_count + 1)};
    return data;
}

void bulk_data_destroy(struct bulk_data *data)
{
    if (!data)
        return;
    vector_free(&data->headers);
    vector_free(&data->ranges);
    free(data);
}

static uint64_t word_at(const uint8_t *bytes)
{
    uint64_t word = 0;
    memcpy(&word, bytes, sizeof word);
    return word;
}

bool page_holds_pointers(const struct target *target, const uint8_t *page, uint64_t size)
{
    const struct region *regions = target->regions.items;
    address_t lowest = regions[0].start;
    uint64_t reach = (UINT64_C(1) << 56) - lowest;
    /* The numbers of an array tend to fall between the same two regions. */
    address_t gap = 0;
    uint64_t gap_size = 0;
    for (const uint8_t *at = page; at < page + size; at += WORD_SIZE) {
        uint64_t word = word_at(at);
        if (word - gap < gap_size || word - lowest >= reach)
            continue;
        const struct region *before = vector_last_at_most(&target->regions, start, word);
        if (word < before->end)
            return true;
        gap = before->end;
        gap_size =
            (before + 1 < regions + target->regions.count ? before[1].start : UINT64_MAX) - gap;
    }
    return false;
}

static uint64_t block_size(uint64_t word)
{
    return word & -(uint64_t)WORD_SIZE;
}

/* A wrong guess costs only time: a header that is left out is fetched when it is needed. */
static size_t guess_headers(const struct batch *batch, size_t page, struct block_header *headers)
{
    const uint8_t *bytes = batch->buffer + page * batch->page_size;
    address_t start = batch->piece.start + page * batch->page_size;
    uint64_t number = batch->piece.offset / batch->page_size + page;
    uint64_t room = batch->piece.region->end - start;
    uint64_t word = word_at(bytes + WORD_SIZE);
    if (!word_at(bytes) && word % CHUNK_ALIGNMENT == IS_MAPPED && word > batch->page_size / 2 &&
        block_size(word) <= room) {
        headers[0] = (struct block_header){start + WORD_SIZE, word, number};
        return 1;
    }
    size_t count = 0;
    for (size_t at = WORD_SIZE; at < batch->page_size; at += CHUNK_ALIGNMENT) {
        word = word_at(bytes + at);
        if (word - SMALLEST_CHUNK > room ||
            (word & (CHUNK_ALIGNMENT - 1 - OTHER_ARENA)) != PREVIOUS_IN_USE)
            continue;
        if (count == MOST_HEADERS)
            return 0;
        headers[count++] = (struct block_header){start + at, word, number};
    }
    return count;
}

/* The ends of a block are often read, so the neighbour of a page that is kept is kept too. */
static size_t omit_run(struct bulk_data *data, const struct batch *batch, size_t first, size_t end)
{
    if ((end - first) * batch->page_size < SHORTEST_RUN)
        return 0;
    uint64_t base = batch->piece.offset / batch->page_size;
    for (size_t page = first + (first > 0); page < end - (end < batch->page_count); page++) {
        data->is_omitted[base + page] = batch->states[page] != PAGE_UNTOUCHED;
        if (data->is_omitted[base + page])
            data->checksums[base + page] =
                libdeflate_crc32(0, batch->buffer + page * batch->page_size, batch->page_size);
    }
    return end - first;
}

bool bulk_data_find(struct bulk_data *data, const struct batch *batch)
{
    size_t first = 0;
    size_t omitted = 0;
    struct block_header large[BATCH_PAGES];
    size_t large_count = 0;
    for (size_t page = 0; page < batch->page_count; page++) {
        if (batch->states[page] == PAGE_UNTOUCHED)
            continue;
        struct block_header headers[MOST_HEADERS];
        size_t count = guess_headers(batch, page, headers);
        if (count && block_size(headers[count - 1].word) >= SHORTEST_RUN)
            large[large_count++] = headers[count - 1];
        if (count || page_holds_pointers(data->target, batch->buffer + page * batch->page_size,
                                         batch->page_size)) {
            omitted += omit_run(data, batch, first, page);
            first = page + 1;
        }
    }
    omitted += omit_run(data, batch, first, batch->page_count);
    data->found_bytes += omitted * batch->page_size;
    LOCK_TARGET(data->target);
    /* Where nothing is left out, only the last block can reach a batch where something is. */
    for (size_t index = omitted || !large_count ? 0 : large_count - 1; index < large_count; index++)
        if (!vector_push(&data->headers, large[index]))
            return false;
    return true;
}

void bulk_data_check_headers(struct bulk_data *data)
{
    struct target *target = data->target;
    uint64_t cleared = 0;
    vector_sort_by(&data->headers, address);
    vector_for_each (header, &data->headers) {
        uint64_t end = min_u64(header->page + block_size(header->word) / pages_size(target) + 1,
                               data->page_count);
        uint64_t word = 0;
        if (end <= cleared || (target->fetch(target, header->address, &word, sizeof word) &&
                               block_size(word) == block_size(header->word)))
            continue;
        uint64_t first = max_u64(header->page, cleared);
        memset(data->is_omitted + first, false, end - first);
        cleared = end;
    }
}

static bool sample_holds_pointers(struct bulk_data *data, const struct batch *batch, size_t page)
{
    uint64_t size = SMALLEST_PAGE / 4;
    return pages_read(data->target, batch->piece.region, batch->states[page],
                      batch->piece.start + page * batch->page_size, batch->buffer, size) != size ||
           page_holds_pointers(data->target, batch->buffer, size);
}

void bulk_data_check_batch(struct bulk_data *data, const struct batch *batch)
{
    uint8_t *is_omitted = data->is_omitted + batch->piece.offset / batch->page_size;
    for (size_t first = 0, end = 0; first < batch->page_count; first = end) {
        end = run_end(is_omitted, first, batch->page_count);
        if (is_omitted[first] && (memchr(batch->states + first, PAGE_UNTOUCHED, end - first) ||
                                  sample_holds_pointers(data, batch, first) ||
                                  sample_holds_pointers(data, batch, end - 1)))
            memset(is_omitted + first, false, end - first);
    }
}

bool bulk_data_add_ranges(struct bulk_data *data, const struct piece *piece)
{
    uint64_t page_size = pages_size(data->target);
    uint64_t base = piece->offset / page_size;
    uint64_t last = min_u64(base + piece->size / page_size, data->page_count);
    for (uint64_t first = base, end = 0; first < last; first = end) {
        const uint8_t *found = memchr(data->is_omitted + first, true, last - first);
        if (!found)
            break;
        first = (uint64_t)(found - data->is_omitted);
        end = run_end(data->is_omitted, first, last);
        if (!vector_push(&data->ranges,
                         (struct address_range){piece->start + (first - base) * page_size,
                                                piece->start + (end - base) * page_size, first}))
            return false;
    }
    return true;
}

static bool fail_changed(struct target *target, address_t address)
{
    if (!target->is_committed && !target->has_exited)
        return target_lose_moment(target, &target->needs_whole_buffers);
    return fail_at(ERROR_MISSING, address,
                   "the buffer at " ADDRESS " changed after the pause, which had left it out; "
                   "save the process with `obhead snapshot`, and use that",
                   address);
}

static bool fetch_page(struct bulk_data *data, address_t address, uint64_t page)
{
    struct target *target = data->target;
    uint64_t size = pages_size(target);
    CLEANUP(free_pointer) uint8_t *bytes = malloc(size);
    if (!bytes)
        return fail_no_memory();
    if (target->fetch(target, address, bytes, size) != size ||
        libdeflate_crc32(0, bytes, size) != data->checksums[page])
        return fail_changed(target, address);
    if (!file_write_at(target->descriptor, bytes, size, page * size))
        return scratch_write_failed(errno);
    data->is_omitted[page] = false;
    return true;
}

static bool fetch_range(struct bulk_data *data, const struct address_range *range, address_t start,
                        address_t end)
{
    LOCK_TARGET(data->target);
    uint64_t page_size = pages_size(data->target);
    for (address_t at = max_u64(start, range->start); at < min_u64(end, range->end);
         at += page_size) {
        uint64_t page = range->page + (at - range->start) / page_size;
        if (data->is_omitted[page] && !fetch_page(data, at, page))
            return false;
    }
    return true;
}

bool bulk_data_narrow(struct bulk_data *data, address_t address, uint64_t size,
                      struct window *window)
{
    uint64_t page_size = pages_size(data->target);
    address_t start = address & -page_size;
    address_t end = align_up(address + size, page_size);
    address_t low = window->start;
    address_t high = window->start + window->size;

    const struct address_range *range = vector_last_at_most(&data->ranges, start, start);
    if (range)
        low = max_u64(low, min_u64(range->end, start));
    const struct address_range *last = data->ranges.items + data->ranges.count;
    for (range = range ? range : data->ranges.items; range < last; range++) {
        if (!fetch_range(data, range, start, end))
            return false;
        if (range->end > end) {
            high = min_u64(high, max_u64(range->start, end));
            break;
        }
    }
    *window = (struct window){low, high - low, window->bytes + (low - window->start)};
    return true;
}
