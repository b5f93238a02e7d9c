/* The file is the ELF header, the segments' headers, the notes, and then the memory. */
#include "target/core/snapshot.h"

#include "base/clock.h"
#include "target/output_file.h"
#include "target/process/copy.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

struct snapshot {
    struct target *target;
    struct output_file file;
    struct address_map secrets; /* the starts of regions that the process keeps out of cores */
    struct text notes;
    uint64_t notes_offset;

    /* Each has a piece for every region, and copies those of its kind. */
    VECTOR(struct piece) state;
    VECTOR(struct piece) constants;
};

static void snapshot_close(struct snapshot *snapshot)
{
    output_file_close(&snapshot->file);
    address_map_free(&snapshot->secrets);
    text_free(&snapshot->notes);
    vector_free(&snapshot->state);
    vector_free(&snapshot->constants);
}

/* MADV_DONTDUMP shows only in smaps. Before the pause, a new secret could still be missed. */
static bool find_secrets(struct snapshot *snapshot)
{
    SCOPED_TEXT(details);
    struct target *target = snapshot->target;
    if (!process_read_file(target->live_thread, "smaps", &details))
        return process_refused(target, target->live_thread, errno);
    address_t start = 0;
    for (char *rest = details.bytes; rest;) {
        const char *line = strsep(&rest, "\n");
        char *end = NULL;
        address_t number = strtoull(line, &end, 16);
        if (*end == '-')
            start = number;
        else if (strncmp(line, "VmFlags:", strlen("VmFlags:")) == 0 && strstr(line, " dd") &&
                 !address_map_put(&snapshot->secrets, start, snapshot))
            return false;
    }
    return true;
}

static bool plan(struct snapshot *snapshot)
{
    struct target *target = snapshot->target;
    snapshot->notes_offset =
        sizeof(Elf64_Ehdr) + sizeof(Elf64_Shdr) + (target->regions.count + 1) * sizeof(Elf64_Phdr);
    uint64_t offset =
        align_up(snapshot->notes_offset + snapshot->notes.length, (uint64_t)getpagesize());
    vector_for_each (region, &target->regions) {
        uint64_t size = region->readable && !address_map_get(&snapshot->secrets, region->start)
                            ? region->end - region->start
                            : 0;
        bool is_state = region_is_private_state(target, region);
        struct piece state = {region, offset, is_state ? size : 0};
        struct piece constant = {region, offset,
                                 !is_state && target_module_at(target, region->start) ? size : 0};
        if (!vector_push(&snapshot->state, state) || !vector_push(&snapshot->constants, constant))
            return false;
        offset += state.saved + constant.saved;
    }
    return copy_prepare_file(snapshot->file.descriptor, offset) ||
           output_file_failed(&snapshot->file, errno);
}

static bool copy(struct snapshot *snapshot, struct piece *pieces)
{
    int write_error = 0;
    return copy_pieces(snapshot->target, (struct pieces){pieces, snapshot->state.count},
                       snapshot->file.descriptor, &write_error) ||
           (write_error && output_file_failed(&snapshot->file, write_error));
}

static void append_file_header(struct text *out, unsigned machine, size_t segment_count)
{
    Elf64_Ehdr header = elf_core_header(machine);
    Elf64_Shdr overflow = {0};
    header.e_phoff = sizeof header + sizeof overflow;
    header.e_phnum = (Elf64_Half)min_u64(segment_count, PN_XNUM);
    if (header.e_phnum == PN_XNUM) {
        header.e_shoff = sizeof header;
        header.e_shentsize = sizeof overflow;
        header.e_shnum = 1;
        overflow.sh_info = (Elf64_Word)segment_count;
    }
    text_append_bytes(out, &header, sizeof header);
    text_append_bytes(out, &overflow, sizeof overflow);
}

static bool write_headers(struct snapshot *snapshot)
{
    SCOPED_TEXT(out);
    append_file_header(&out, snapshot->target->machine, snapshot->state.count + 1);
    Elf64_Phdr segment = {.p_type = PT_NOTE,
                          .p_offset = snapshot->notes_offset,
                          .p_filesz = snapshot->notes.length,
                          .p_align = 4};
    text_append_bytes(&out, &segment, sizeof segment);
    for (size_t index = 0; index < snapshot->state.count; index++) {
        const struct piece *piece = &snapshot->state.items[index];
        const struct region *region = piece->region;
        segment = (Elf64_Phdr){
            .p_type = PT_LOAD,
            .p_flags = (region->readable ? PF_R : 0) | (region->writable ? PF_W : 0) |
                       (region->executable ? PF_X : 0),
            .p_offset = piece->offset,
            .p_vaddr = region->start,
            .p_filesz = piece->saved + snapshot->constants.items[index].saved,
            .p_memsz = region->end - region->start,
            .p_align = SMALLEST_PAGE,
        };
        text_append_bytes(&out, &segment, sizeof segment);
    }
    text_append_bytes(&out, snapshot->notes.bytes, snapshot->notes.length);
    return text_check(&out) &&
           (file_write_at(snapshot->file.descriptor, out.bytes, out.length, 0) ||
            output_file_failed(&snapshot->file, errno));
}

static bool save_state(struct snapshot *snapshot, struct mapped_file attachment,
                       struct snapshot_summary *summary)
{
    struct target *target = snapshot->target;
    snapshot_write_symbols(target, &snapshot->notes);
    uint64_t start = monotonic_microseconds();
    bool saved = target_pause(target) && find_secrets(snapshot) &&
                 snapshot_write_notes(target, attachment, &snapshot->notes) && plan(snapshot) &&
                 copy(snapshot, snapshot->state.items);
    target_resume(target);
    summary->pause_microseconds = monotonic_microseconds() - start;
    summary->thread_count = target->threads.count;
    return saved;
}

bool target_snapshot(struct target *target, const char *path, const void *attachment,
                     size_t attachment_size, struct snapshot_summary *summary)
{
    if (!target->live_thread)
        return fail(ERROR_USAGE, "%s is not a process on this machine; name a process id",
                    target->description.name);
    target_resume(target);
    CLEANUP(snapshot_close) struct snapshot snapshot = {.target = target};
    struct stat status;
    if (!output_file_create(&snapshot.file, path, copy_estimate_size(target)) ||
        !save_state(&snapshot, (struct mapped_file){attachment, attachment_size}, summary) ||
        !copy(&snapshot, snapshot.constants.items) || !write_headers(&snapshot))
        return false;
    if (fstat(snapshot.file.descriptor, &status) != 0)
        return output_file_failed(&snapshot.file, errno);
    summary->size = (uint64_t)status.st_size;
    summary->disk_size = (uint64_t)status.st_blocks * 512;
    return output_file_publish(&snapshot.file);
}

const void *target_attachment(const struct target *target, size_t *size)
{
    *size = target->attachment.size;
    return target->attachment.bytes;
}
