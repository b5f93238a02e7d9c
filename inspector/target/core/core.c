/* Opens a core from the kernel, gcore, qemu or obhead, and maps its segments as target memory. */
#include "target/core/decompress.h"
#include "target/internal.h"
#include "target/regions.h"

#include <errno.h>
#include <string.h>

static bool map_core(struct target *target, const char *path)
{
    int descriptor = target->descriptor = file_open(NULL, path);
    struct stat status;
    if (descriptor < 0 || fstat(descriptor, &status) != 0 || !file_map(descriptor, &target->file))
        return fail(errno == ENOENT ? ERROR_NOT_FOUND : ERROR_SYSTEM, "cannot open %s: %s; %s",
                    path, file_strerror(errno),
                    errno == EACCES ? "run obhead as its owner, or with sudo"
                                    : "name a core file or a process id");
    target->written_at = seconds_of(status.st_mtim);
    /* The notes show another writer. A core that went through a pipe has lost its holes. */
    target->is_kernel_core =
        !is_compressed(&target->file) && lseek(descriptor, 0, SEEK_HOLE) < (off_t)target->file.size;
    return !is_compressed(&target->file) ||
           decompress_core(&target->descriptor, path, target->options.progress, &target->file);
}

static bool read_header(struct target *target, Elf64_Ehdr *header)
{
    const char *name = target->description.name;
    if (!target->file.size)
        return fail(ERROR_CORRUPT,
                    "%s is empty, so it is not a core file; check `ulimit -c` and the free space "
                    "where it was written",
                    name);
    if (file_starts_with(&target->file, "ProblemType:"))
        return fail(ERROR_UNSUPPORTED,
                    "%s is an Apport report, not a core file; run `apport-unpack` on it and a new "
                    "folder, and name the CoreDump file there",
                    name);
    if (!file_starts_with(&target->file, ELFMAG))
        return fail(ERROR_UNSUPPORTED, "%s is not a core file; name an ELF core or a process id",
                    name);
    if (!elf_read_header(&target->file, name, header))
        return false;
    if (header->e_type != ET_CORE)
        return fail(ERROR_UNSUPPORTED,
                    "%s is a program or a library, not a core file; name the core or a process "
                    "id, and the executable with --exe if it has moved",
                    name);
    return target_set_machine(target, header);
}

static uint64_t stated_segment_count(const struct mapped_file *file, const Elf64_Ehdr *header)
{
    if (header->e_phnum != PN_XNUM)
        return header->e_phnum;
    Elf64_Shdr section;
    if (file_range(file, header->e_shoff, sizeof section)) {
        memcpy(&section, file->bytes + header->e_shoff, sizeof section);
        return section.sh_info;
    }
    /* The count of segments, at the file's end, is cut off. The notes follow the last header. */
    Elf64_Phdr notes;
    if (!file_range(file, header->e_phoff, sizeof notes))
        return 0;
    memcpy(&notes, file->bytes + header->e_phoff, sizeof notes);
    return (notes.p_offset - header->e_phoff) / sizeof notes;
}

static int compare_segments(const void *left, const void *right)
{
    return compare_u64(((const Elf64_Phdr *)left)->p_vaddr, ((const Elf64_Phdr *)right)->p_vaddr);
}

/* Reads the segments, sorts them by address, and cuts each to what the file holds. */
static bool read_segments(struct target *target, const Elf64_Ehdr *header,
                          struct segments *segments)
{
    const struct mapped_file *file = &target->file;
    uint64_t count = stated_segment_count(file, header);
    if (!count || count > UINT32_MAX ||
        !file_range(file, header->e_phoff, count * sizeof(Elf64_Phdr)))
        return fail(ERROR_CORRUPT,
                    "%s is truncated or damaged: its list of segments is not whole; get a "
                    "complete core",
                    target->description.name);
    segments->items =
        arena_copy(&target->arena, file->bytes + header->e_phoff, count * sizeof(Elf64_Phdr));
    if (!segments->items)
        return false;
    segments->count = count;
    for (Elf64_Phdr *segment = segments->items; segment < segments->items + count; segment++) {
        segment->p_offset = min_u64(segment->p_offset, file->size);
        if (segment->p_filesz > file->size - segment->p_offset) {
            segment->p_filesz = file->size - segment->p_offset;
            target->description.truncated = true;
        }
    }
    qsort(segments->items, count, sizeof(Elf64_Phdr), compare_segments);
    return true;
}

static bool read_notes(struct target *target, const struct segments *segments)
{
    /* Damaged headers could name the same notes many times over. */
    uint64_t left = target->file.size;
    for (size_t index = 0; index < segments->count; index++) {
        const Elf64_Phdr *segment = &segments->items[index];
        if (segment->p_type != PT_NOTE || segment->p_filesz > left)
            continue;
        left -= segment->p_filesz;
        if (!core_read_notes(target, (struct mapped_file){target->file.bytes + segment->p_offset,
                                                          segment->p_filesz}))
            return false;
    }
    return true;
}

static bool add_memory(struct target *target, const struct segments *segments)
{
    address_t end = 0;
    for (size_t index = 0; index < segments->count; index++) {
        const Elf64_Phdr *segment = &segments->items[index];
        struct region region = {
            .start = segment->p_vaddr,
            .end = segment->p_vaddr + segment->p_memsz,
            .saved = min_u64(segment->p_filesz, segment->p_memsz),
            .readable = segment->p_flags & PF_R,
            .writable = segment->p_flags & PF_W,
            .executable = segment->p_flags & PF_X,
        };
        if (segment->p_type != PT_LOAD || region.start < end || region.end <= region.start)
            continue;
        end = region.end;
        struct window extent = {region.start, region.saved, target->file.bytes + segment->p_offset};
        if (!vector_push(&target->regions, region) || !target_add_extent(target, extent))
            return false;
    }
    return true;
}

/* A segment sorts before the entry of NT_FILE that names it. */
static int compare_regions(const void *left, const void *right)
{
    const struct region *first = left;
    const struct region *second = right;
    if (first->start != second->start)
        return first->start < second->start ? -1 : 1;
    return (first->path != NULL) - (second->path != NULL);
}

static void merge_regions(struct target *target)
{
    if (!target->regions.count)
        return;
    vector_sort(&target->regions, compare_regions);
    struct region *last = target->regions.items;
    vector_for_each (region, &target->regions) {
        if (region->start >= last->end) {
            *++last = *region;
        } else if (region->start == last->start && region->path) {
            last->end = max_u64(last->end, region->end);
            last->kind = REGION_FILE;
            last->path = region->path;
            last->file_offset = region->file_offset;
            last->deleted = region->deleted;
        }
    }
    target->regions.count = (size_t)(last + 1 - target->regions.items);
}

static void name_region(struct target *target, uint64_t auxiliary_type, enum region_kind kind)
{
    struct region *region =
        (struct region *)target_region_at(target, target_auxiliary_value(target, auxiliary_type));
    if (region && region->kind == REGION_ANONYMOUS)
        region->kind = kind;
}

bool core_load(struct target *target, const char *path)
{
    Elf64_Ehdr header;
    struct segments segments;
    if (!target_keep(target, path, &target->description.name) || !map_core(target, path) ||
        !read_header(target, &header) || !read_segments(target, &header, &segments) ||
        !read_notes(target, &segments) || !add_memory(target, &segments))
        return false;
    merge_regions(target);
    name_region(target, AT_RANDOM, REGION_STACK);
    name_region(target, AT_SYSINFO_EHDR, REGION_KERNEL);
    return target_find_modules_in_regions(target) &&
           (target->modules.count || core_find_modules_by_link_map(target));
}

struct target *target_open_core(const char *path, const struct target_options *options)
{
    struct target *target = target_create(TARGET_CORE, options);
    return target_finish_opening(target, target && core_load(target, path));
}
