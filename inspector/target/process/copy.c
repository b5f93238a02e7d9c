/*
 * Most of the time of a plain copy goes into allocating the file's pages. So those are
 * allocated and mapped beforehand, and the pause only moves each byte once, straight into them.
 */
#include "target/process/copy.h"

#include "target/modules/module.h"
#include "target/process/pages.h"
#include "target/process/pause.h"
#include "target/regions.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

enum {
    LARGEST_COPIED_FILE = 64 << 20,
    LEAST_ROOM_TO_GROW = 1 << 20,
    MOST_ROOM_TO_GROW = 64 << 20,
    BYTES_PER_MICROSECOND = 16000,
    POPULATE_WRITE = 23, /* MADV_POPULATE_WRITE, from Linux 5.14 */
};

/* Larger regions are reservations, such as ASan's shadow. */
#define LARGEST_REGION (UINT64_C(1) << 40)

/* Whether a region holds state of the process that no file has, and is safe to read. */
static bool is_private_state(struct target *target, const struct region *region)
{
    uint64_t size = region->end - region->start;
    if (!region->readable || region->shared || region->kind == REGION_KERNEL ||
        region_is_device(region) || size >= LARGEST_REGION)
        return false;
    if (region_is_anonymous(region))
        return true;
    struct module *module = target_module_at(target, region->start);
    if (!module)
        return region->writable && size <= LARGEST_COPIED_FILE;

    /* The loader makes the first part of a module's data read-only once it has relocated it. */
    const Elf64_Phdr *relocated = segments_find(module_segments(module), PT_GNU_RELRO);
    address_t start = relocated ? module_bias(module) + relocated->p_vaddr : 0;
    return region->writable ||
           (relocated && start < region->end && region->start < start + relocated->p_memsz);
}

static bool is_constant(struct target *target, const struct region *region)
{
    return region->readable && !is_private_state(target, region) &&
           target_module_at(target, region->start);
}

uint64_t copy_estimate_size(const struct target *target)
{
    SCOPED_TEXT(status);
    if (!target->live_thread || !process_read_file(target->live_thread, "status", &status))
        return 0;
    return 1024 * (status_number(&status, "RssAnon", 10) + status_number(&status, "VmSwap", 10));
}

uint64_t copy_estimate_microseconds(uint64_t size)
{
    return size / BYTES_PER_MICROSECOND;
}

static bool fail_to_write(struct copy *copy)
{
    copy->write_error = errno;
    return fail(ERROR_SYSTEM, "cannot write the copy");
}

static bool resize_file(struct copy *copy, uint64_t size)
{
    return file_resize(copy->descriptor, size) || fail_to_write(copy);
}

static bool lay_out_areas(struct copy *copy)
{
    vector_for_each (region, &copy->target->regions) {
        if (region->is_undumped || !is_private_state(copy->target, region))
            continue;
        uint64_t room =
            LEAST_ROOM_TO_GROW + min_u64((region->end - region->start) / 16, MOST_ROOM_TO_GROW);
        struct area area = {(max_u64(region->start, room) - room) & -(address_t)BATCH_SIZE,
                            align_up(region->end + room, BATCH_SIZE), 0};
        for (; copy->areas.count && copy->areas.items[copy->areas.count - 1].end >= area.start;) {
            const struct area *last = &copy->areas.items[--copy->areas.count];
            area = (struct area){min_u64(last->start, area.start), max_u64(last->end, area.end), 0};
        }
        if (!vector_push(&copy->areas, area))
            return false;
    }
    vector_for_each (area, &copy->areas) {
        area->offset = copy->size;
        copy->size += area->end - area->start;
    }
    return true;
}

/* A region that no area covers goes to the end of the file. */
static bool place_regions(struct copy *copy, region_test *is_wanted, piece_list *pieces)
{
    vector_for_each (region, &copy->target->regions) {
        if (region->is_undumped || !is_wanted(copy->target, region))
            continue;
        struct piece piece = {region, region->start, region->end - region->start, copy->size};
        const struct area *area = vector_last_at_most(&copy->areas, start, region->start);
        if (area && region->end <= area->end)
            piece.offset = area->offset + (region->start - area->start);
        else
            copy->size += piece.size;
        if (!vector_push(pieces, piece))
            return false;
    }
    return resize_file(copy, copy->size);
}

static size_t read_pages(const struct copy *copy, const struct batch *batch, size_t first,
                         size_t end, uint8_t *buffer)
{
    uint64_t size = batch->page_size;
    return pages_read(copy->target, batch->piece.region, batch->states[first],
                      batch->piece.start + first * size, buffer, (end - first) * size) /
           size;
}

static bool write_marked(struct copy *copy, const struct batch *batch, const uint8_t *marks,
                         const uint8_t *bytes)
{
    uint64_t size = batch->page_size;
    for (size_t first = 0, end = 0; first < batch->page_count; first = end) {
        end = run_end(marks, first, batch->page_count);
        if (marks[first] &&
            !file_write_at(copy->descriptor, bytes + first * size, (end - first) * size,
                           batch->piece.offset + first * size))
            return fail_to_write(copy);
    }
    return true;
}

/* If a sample page has pointers, the whole batch is prepared unread, which saves most reading. */
static bool choose_pages_to_prepare(struct copy *copy, struct batch *batch, uint8_t *is_prepared)
{
    size_t sample = batch->page_count - 1;
    while (batch->states[sample] == PAGE_UNTOUCHED)
        sample--;
    for (size_t page = 0; page < batch->page_count; page++)
        is_prepared[page] = batch->states[page] != PAGE_UNTOUCHED;
    if (!read_pages(copy, batch, sample, sample + 1, batch->buffer) ||
        page_holds_pointers(copy->target, batch->buffer, batch->page_size))
        return true;

    for (size_t first = 0, end = 0; first < batch->page_count; first = end) {
        end = run_end(batch->states, first, batch->page_count);
        if (read_pages(copy, batch, first, end, batch->buffer + first * batch->page_size) <
            end - first)
            return true;
    }
    struct bulk_data *data = region_is_anonymous(batch->piece.region) ? copy->bulk_data : NULL;
    if (data && !bulk_data_find(data, batch))
        return false;
    for (size_t page = 0; page < batch->page_count; page++)
        is_prepared[page] =
            !(data && data->is_omitted[batch->piece.offset / batch->page_size + page]) &&
            !bytes_are_zero(batch->buffer + page * batch->page_size, batch->page_size);
    return true;
}

/* Writing zeros claims the room on the disk, so that a full disk is an error and no SIGBUS. */
static bool prepare_batch(struct batch *batch, void *context)
{
    static uint8_t zeros[BATCH_SIZE];
    struct copy *copy = context;
    uint64_t size = batch->page_size;
    uint8_t *is_prepared = copy->is_prepared + batch->piece.offset / size;
    if (!page_log_note_swapped(&copy->log, copy->target, batch) ||
        !choose_pages_to_prepare(copy, batch, is_prepared) ||
        !write_marked(copy, batch, is_prepared, zeros))
        return false;
    for (size_t first = 0, end = 0; first < batch->page_count; first = end) {
        end = run_end(is_prepared, first, batch->page_count);
        if (is_prepared[first])
            madvise((uint8_t *)copy->mapping.bytes + batch->piece.offset + first * size,
                    (end - first) * size, POPULATE_WRITE);
    }
    return true;
}

static bool load_regions(struct copy *copy)
{
    return !copy->omits_undumped || process_mark_undumped(copy->target);
}

static bool prepare(struct copy *copy)
{
    CLEANUP(vector_free) piece_list pieces = {0};
    if (!process_refresh(copy->target) || !load_regions(copy) || !lay_out_areas(copy) ||
        !place_regions(copy, is_private_state, &pieces))
        return false;
    uint64_t page_count = copy->size / pages_size(copy->target);
    void *bytes = mmap(NULL, copy->size, PROT_READ | PROT_WRITE, MAP_SHARED, copy->descriptor, 0);
    /* Without a mapping, which some file systems refuse, the copy is only slower. */
    if (bytes == MAP_FAILED)
        return true;
    copy->mapping = (struct mapped_file){bytes, copy->size};
    return (copy->is_prepared = allocate_zeroed(page_count)) &&
           (!copy->omits_bulk_data ||
            (copy->bulk_data = bulk_data_create(copy->target, page_count))) &&
           batches_run(copy->target, &pieces, "preparing to copy memory", prepare_batch, copy);
}

static bool note_unreadable(struct copy *copy, const struct batch *batch, size_t page)
{
    LOCK_TARGET(copy->target);
    address_t start = batch->piece.start + page * batch->page_size;
    return target_check_still_there(copy->target) &&
           vector_push(&copy->unreadable, (struct piece){.start = start, .size = batch->page_size});
}

static bool copy_through_buffer(struct copy *copy, const struct batch *batch, size_t first,
                                size_t end, uint8_t *needs_write)
{
    uint64_t size = batch->page_size;
    for (size_t page = first; page < end; page++) {
        size_t stop = page + read_pages(copy, batch, page, end, batch->buffer + page * size);
        for (; page < stop; page++)
            needs_write[page] = !bytes_are_zero(batch->buffer + page * size, size);
        if (page < end && !note_unreadable(copy, batch, page))
            return false;
    }
    return true;
}

static bool copy_batch(struct batch *batch, void *context)
{
    static const uint8_t none[BATCH_PAGES];
    struct copy *copy = context;
    uint64_t size = batch->page_size;
    uint64_t base = batch->piece.offset / size;
    bool is_mapped = batch->piece.offset < copy->mapping.size;
    const uint8_t *is_prepared = is_mapped ? copy->is_prepared + base : none;
    if (is_mapped && copy->bulk_data) {
        bulk_data_check_batch(copy->bulk_data, batch);
        for (size_t page = 0; page < batch->page_count; page++)
            if (copy->bulk_data->is_omitted[base + page])
                batch->states[page] = PAGE_UNTOUCHED;
    }

    uint8_t needs_write[BATCH_PAGES] = {0};
    for (size_t first = 0, end = 0; first < batch->page_count; first = end) {
        end = run_end(is_prepared, first, run_end(batch->states, first, batch->page_count));
        if (batch->states[first] == PAGE_UNTOUCHED)
            continue;
        if (is_prepared[first])
            first += read_pages(copy, batch, first, end,
                                (uint8_t *)copy->mapping.bytes + (base + first) * size);
        if (!copy_through_buffer(copy, batch, first, end, needs_write))
            return false;
    }
    return write_marked(copy, batch, needs_write, batch->buffer);
}

static bool log_and_copy_batch(struct batch *batch, void *context)
{
    struct copy *copy = context;
    return page_log_add(&copy->log, copy->target, batch) && copy_batch(batch, copy);
}

static bool add_readable_parts(struct copy *copy, const piece_list *pieces)
{
    vector_sort_by(&copy->unreadable, start);
    size_t next = 0;
    vector_for_each (piece, pieces) {
        address_t end = piece->start + piece->size;
        for (address_t start = piece->start; start < end;) {
            struct piece gap = {.start = end};
            if (next < copy->unreadable.count && copy->unreadable.items[next].start < end)
                gap = copy->unreadable.items[next++];
            struct piece part = {piece->region, start, gap.start - start,
                                 piece->offset + (start - piece->start)};
            if (part.size && !vector_push(&copy->saved, part))
                return false;
            start = gap.start + gap.size;
        }
    }
    copy->unreadable.count = 0;
    vector_sort_by(&copy->saved, start);
    return true;
}

/* A killed process's pages look untouched, so a copy is valid only if the process still lives. */
static bool is_still_there(struct target *target)
{
    uint8_t byte = 0;
    if (target->live_thread)
        target->fetch(target, target_auxiliary_value(target, AT_RANDOM), &byte, 1);
    return target_check_still_there(target);
}

static bool copy_regions(struct copy *copy, region_test *is_wanted, batch_work *work)
{
    CLEANUP(vector_free) piece_list pieces = {0};
    return place_regions(copy, is_wanted, &pieces) &&
           batches_run(copy->target, &pieces, "copying memory", work, copy) &&
           is_still_there(copy->target) && add_readable_parts(copy, &pieces);
}

/* A new file is not truncated, because ext4 would then write it to the disk when it is closed. */
static bool start_afresh(struct copy *copy)
{
    bool is_new = !copy->size;
    copy_free(copy);
    copy->size = align_up(copy->first_offset, BATCH_SIZE);
    return is_new || resize_file(copy, 0);
}

static uint64_t expected_microseconds(const struct copy *copy)
{
    uint64_t size = copy_estimate_size(copy->target);
    uint64_t omitted = copy->bulk_data ? copy->bulk_data->found_bytes : 0;
    return copy_estimate_microseconds(size - min_u64(size, omitted));
}

static bool copy_private_state(struct copy *copy)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    copy->target->copied_at = seconds_of(now);
    return load_regions(copy) && copy_regions(copy, is_private_state, log_and_copy_batch);
}

static bool copy_one_moment(struct copy *copy)
{
    struct target *target = copy->target;
    if (target->description.kind != TARGET_PROCESS)
        return start_afresh(copy) && copy_private_state(copy);
    for (bool is_consistent = false; !is_consistent;) {
        if (!start_afresh(copy) || !prepare(copy) ||
            !pause_begin(target, (struct pause_options){expected_microseconds(copy), 0}))
            return false;
        if (copy->bulk_data)
            bulk_data_check_headers(copy->bulk_data);
        bool copied = copy_private_state(copy);
        is_consistent = pause_end(target);
        if (!copied)
            return false;
    }
    return true;
}

static bool was_copied(struct target *target, const struct region *region)
{
    return !region->is_undumped && is_private_state(target, region);
}

bool copy_state(struct copy *copy)
{
    return copy_one_moment(copy) && page_log_finish(&copy->log, copy->target, was_copied);
}

bool copy_constants(struct copy *copy)
{
    /* The areas have pages that were prepared or written for whatever lay there earlier. */
    copy->areas.count = 0;
    return copy_regions(copy, is_constant, copy_batch);
}

void copy_free(struct copy *copy)
{
    vector_free(&copy->saved);
    vector_free(&copy->areas);
    vector_free(&copy->unreadable);
    page_log_free(&copy->log);
    file_unmap(&copy->mapping);
    bulk_data_destroy(copy->bulk_data);
    free(copy->is_prepared);
    copy->bulk_data = NULL;
    copy->is_prepared = NULL;
}
