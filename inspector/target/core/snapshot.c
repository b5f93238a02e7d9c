/* A snapshot file holds the ELF header, the segments' headers, the notes, and then the memory. */
#include "target/core/snapshot.h"

#include "target/moment.h"
#include "target/output_file.h"
#include "target/process/copy.h"
#include "target/regions.h"
#include "target/threads.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>

typedef VECTOR(Elf64_Phdr) segment_list;

struct snapshot {
    struct output_file file;
    struct copy copy;
    struct text notes;
    segment_list segments;
};

static void snapshot_close(struct snapshot *snapshot)
{
    copy_free(&snapshot->copy);
    output_file_close(&snapshot->file);
    text_free(&snapshot->notes);
    vector_free(&snapshot->segments);
}

/* The memory is given its place before the pause, when the threads and mappings may still change.
 */
static uint64_t estimate_header_size(const struct target *target, uint64_t known_notes)
{
    enum {
        BYTES_PER_REGION = 1024, /* also for the notes of a thread whose stack it is */
    };
    return known_notes + (target->regions.count + 64) * BYTES_PER_REGION;
}

/* Starts a segment at `start`, which ends the one before it if that is of the same region. */
static bool add_segment(segment_list *segments, const struct region *region, struct piece saved)
{
    if (saved.start != region->start) {
        Elf64_Phdr *last = &segments->items[segments->count - 1];
        last->p_memsz = saved.start - last->p_vaddr;
    }
    return vector_push(segments, (Elf64_Phdr){
                                     .p_type = PT_LOAD,
                                     .p_flags = (region->readable ? PF_R : 0) |
                                                (region->writable ? PF_W : 0) |
                                                (region->executable ? PF_X : 0),
                                     .p_offset = saved.offset,
                                     .p_vaddr = saved.start,
                                     .p_filesz = saved.size,
                                     .p_memsz = region->end - saved.start,
                                     .p_align = SMALLEST_PAGE,
                                 });
}

/* A segment can lack only its end, so a region takes another after each page that was unreadable.
 */
static bool list_segments(const struct copy *copy, segment_list *segments)
{
    const struct piece *piece = copy->saved.items;
    const struct piece *last = piece + copy->saved.count;
    if (!vector_push(segments, (Elf64_Phdr){.p_type = PT_NOTE, .p_align = 4}))
        return false;
    vector_for_each (region, &copy->target->regions) {
        /* GDB looks for a library even in an empty segment, and at 0 would read the notes again. */
        struct piece unsaved = {.start = region->start, .offset = copy->size};
        if ((piece == last || piece->start != region->start) &&
            !add_segment(segments, region, unsaved))
            return false;
        for (; piece < last && piece->region == region; piece++)
            if (!add_segment(segments, region, *piece))
                return false;
    }
    return true;
}

static bool write_at(struct snapshot *snapshot, const void *bytes, size_t size, uint64_t offset)
{
    return file_write_at(snapshot->file.descriptor, bytes, size, offset) ||
           output_file_failed(&snapshot->file, errno);
}

static bool write_headers(struct snapshot *snapshot)
{
    struct {
        Elf64_Ehdr file;
        Elf64_Shdr overflow;
    } start = {.file = elf_core_header(snapshot->copy.target->machine)};
    size_t count = snapshot->segments.count;
    uint64_t table_size = count * sizeof(Elf64_Phdr);
    bool fits = sizeof start + table_size + snapshot->notes.length <= snapshot->copy.first_offset;
    start.file.e_phoff = fits ? sizeof start : snapshot->copy.size;
    start.file.e_phnum = (Elf64_Half)min_u64(count, PN_XNUM);
    if (start.file.e_phnum == PN_XNUM) {
        start.file.e_shoff = sizeof start.file;
        start.file.e_shentsize = sizeof start.overflow;
        start.file.e_shnum = 1;
        start.overflow.sh_info = (Elf64_Word)count;
    }
    Elf64_Phdr *notes = &snapshot->segments.items[0];
    notes->p_offset = start.file.e_phoff + table_size;
    notes->p_filesz = snapshot->notes.length;
    return write_at(snapshot, &start, sizeof start, 0) &&
           write_at(snapshot, snapshot->segments.items, table_size, start.file.e_phoff) &&
           write_at(snapshot, snapshot->notes.bytes, notes->p_filesz, notes->p_offset);
}

/*
 * GDB cannot unwind a thread without its frame pointer, which only a stop would have given. So the
 * stacks are unwound from the file, which has the memory of the same moment.
 */
static void recover_registers(struct snapshot *snapshot)
{
    struct target *target = snapshot->copy.target;
    char path[64];
    snprintf(path, sizeof path, "/proc/self/fd/%d", snapshot->file.descriptor);
    struct target *saved =
        target_open_core(path, &(struct target_options){.sysroot = target->root});
    for (size_t index = 0; saved && index < target_thread_count(saved); index++) {
        const struct native_thread *thread = target_thread(saved, index);
        struct native_stack stack;
        if (thread->has_registers || !target_unwind(saved, thread, &stack))
            continue;
        thread_set_recovered(&target->threads.items[index], target->machine, stack.recovered);
        free(stack.frames);
    }
    target_destroy(saved);
}

static bool save(struct snapshot *snapshot, struct target *target, struct mapped_file attachment)
{
    struct copy *copy = &snapshot->copy;
    snapshot_write_symbols(target, &snapshot->notes);
    *copy = (struct copy){target, snapshot->file.descriptor,
                          estimate_header_size(target, snapshot->notes.length + attachment.size),
                          .omits_undumped = true};
    if (!copy_state(copy) || !copy_constants(copy))
        return copy->write_error && output_file_failed(&snapshot->file, copy->write_error);
    size_t symbols_size = snapshot->notes.length;
    if (!snapshot_write_notes(target, attachment, &snapshot->notes) ||
        !list_segments(copy, &snapshot->segments) || !write_headers(snapshot))
        return false;
    recover_registers(snapshot);
    text_truncate(&snapshot->notes, symbols_size);
    return snapshot_write_notes(target, attachment, &snapshot->notes) && write_headers(snapshot);
}

bool target_snapshot(struct target *target, const char *path, const void *attachment,
                     size_t attachment_size, struct snapshot_summary *summary)
{
    if (!target->live_thread)
        return fail(ERROR_USAGE, "%s is not a process on this machine; name a process id",
                    target->description.name);
    target_end_moment(target);
    target->longest_pause = 0;
    CLEANUP(snapshot_close) struct snapshot snapshot = {0};
    struct stat status;
    if (!output_file_create(&snapshot.file, path, copy_estimate_size(target)) ||
        !save(&snapshot, target, (struct mapped_file){attachment, attachment_size}))
        return false;
    if (fstat(snapshot.file.descriptor, &status) != 0)
        return output_file_failed(&snapshot.file, errno);
    summary->pause_microseconds = target->longest_pause;
    summary->thread_count = target->threads.count;
    summary->size = (uint64_t)status.st_size;
    summary->disk_size = (uint64_t)status.st_blocks * 512;
    return output_file_publish(&snapshot.file);
}

const void *target_attachment(const struct target *target, size_t *size)
{
    *size = target->attachment.size;
    return target->attachment.bytes;
}
