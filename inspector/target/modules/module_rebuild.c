/* Makes a binary out of its loaded image, for a file that was deleted or is on another machine. */
#include "target/internal.h"

#include <string.h>
#include <sys/mman.h>

/* Without a descriptor, only checks that the target holds every segment. */
static bool copy_segments(struct module *module, const struct segments *segments, int descriptor)
{
    uint64_t bias = module->start - segments_start(segments);
    uint64_t total = 0;
    for (size_t index = 0; index < segments->count; index++) {
        const Elf64_Phdr *segment = &segments->items[index];
        if (segment->p_type != PT_LOAD || !segment->p_filesz)
            continue;
        address_t address = bias + segment->p_vaddr;
        struct window window;
        total += segment->p_filesz;
        if (!target_stored_window(module->target, address, segment->p_filesz, &window) ||
            total > UINT32_MAX || segment->p_offset > UINT32_MAX ||
            (descriptor >= 0 && !file_write_at(descriptor, window.bytes + (address - window.start),
                                               segment->p_filesz, segment->p_offset)))
            return false;
    }
    return total > 0;
}

/* glibc adds the bias to the addresses of the tables that it uses; musl leaves them. */
static bool restore_dynamic_section(const struct module *module, const struct segments *segments,
                                    int descriptor)
{
    const Elf64_Phdr *dynamic = segments_find(segments, PT_DYNAMIC);
    uint64_t size = segments_end(segments) - segments_start(segments);
    Elf64_Dyn entry;
    for (uint64_t at = 0; dynamic && at < dynamic->p_filesz; at += sizeof entry) {
        uint64_t offset = dynamic->p_offset + at;
        if (pread(descriptor, &entry, sizeof entry, (off_t)offset) != sizeof entry ||
            entry.d_tag == DT_NULL)
            break;
        if (entry.d_un.d_ptr - module->start >= size)
            continue;
        entry.d_un.d_ptr -= module->start - segments_start(segments);
        if (!file_write_at(descriptor, &entry, sizeof entry, offset))
            return false;
    }
    return true;
}

struct binary *module_rebuild(struct module *module, const struct binary_place *place)
{
    Elf64_Ehdr header;
    struct segments segments;
    if (!module_stored_segments(module, &header, &segments) ||
        !copy_segments(module, &segments, -1))
        return NULL;
    header.e_shoff = 0;
    header.e_shnum = 0;
    header.e_shstrndx = 0;

    int descriptor = memfd_create("obhead-image", MFD_CLOEXEC);
    if (descriptor >= 0 && copy_segments(module, &segments, descriptor) &&
        file_write_at(descriptor, &header, sizeof header, 0) &&
        restore_dynamic_section(module, &segments, descriptor))
        return binary_from_descriptor(descriptor, module->path, place);
    close_descriptor(&descriptor);
    return NULL;
}
