/* Decides whether a file is the one that a target loaded. Many builds have no build id. */
#include "target/internal.h"

#include <string.h>

enum {
    RELOCATIONS_TO_CHECK = 256
};

static const uint8_t *stored_bytes(struct module *module, address_t address, uint64_t size)
{
    struct window window;
    return target_stored_window(module->target, address, size, &window)
               ? window.bytes + (address - window.start)
               : NULL;
}

struct mapped_file module_first_page(struct module *module)
{
    const uint8_t *bytes = stored_bytes(module, module->start, SMALLEST_PAGE);
    return (struct mapped_file){bytes, bytes ? SMALLEST_PAGE : 0};
}

bool module_stored_segments(struct module *module, Elf64_Ehdr *header, struct segments *segments)
{
    struct mapped_file page = module_first_page(module);
    return elf_read_header(&page, module->path, header) &&
           elf_read_segments(&page, header, &module->target->arena, segments);
}

const char *module_stored_build_id(struct module *module)
{
    Elf64_Ehdr header;
    struct segments segments;
    struct mapped_file page = module_first_page(module);
    return module_stored_segments(module, &header, &segments)
               ? elf_build_id(&page, &segments, &module->target->arena)
               : NULL;
}

/* The first page has the entry point, the segments' sizes and the start of the hash table. */
static bool first_page_agrees(struct module *module, const struct binary *binary)
{
    struct mapped_file page = module_first_page(module);
    const Elf64_Phdr *first = segments_find(&binary->segments, PT_LOAD);
    if (!page.bytes || !first)
        return first != NULL;
    /* Stripping changes the rest of the ELF header, which describes the sections. */
    size_t size = min_u64(min_u64(page.size, first->p_filesz), binary->file.size);
    size_t skipped = sizeof(Elf64_Ehdr);
    return memcmp(page.bytes, binary->file.bytes, offsetof(Elf64_Ehdr, e_shoff)) == 0 &&
           (size <= skipped ||
            memcmp(page.bytes + skipped, binary->file.bytes + skipped, size - skipped) == 0);
}

/* The loader adds the bias to some values, and writes DT_DEBUG. */
static bool dynamic_section_agrees(struct module *module, const struct binary *binary,
                                   uint64_t bias)
{
    const Elf64_Phdr *dynamic = segments_find(&binary->segments, PT_DYNAMIC);
    Elf64_Dyn wanted;
    for (size_t index = 0; binary_dynamic_entry(binary, index, &wanted); index++) {
        Elf64_Dyn found;
        const uint8_t *bytes =
            stored_bytes(module, bias + dynamic->p_vaddr + index * sizeof found, sizeof found);
        if (!bytes)
            break;
        memcpy(&found, bytes, sizeof found);
        uint64_t added = found.d_un.d_val - wanted.d_un.d_val;
        if (found.d_tag != wanted.d_tag || (added && added != bias && found.d_tag != DT_DEBUG))
            return false;
    }
    return true;
}

/* Constant tables of pointers are saved in every core, and move with any change to the code. */
static bool relocations_agree(struct module *module, const struct binary *binary, uint64_t bias)
{
    const Elf64_Phdr *constant = segments_find(&binary->segments, PT_GNU_RELRO);
    struct mapped_file table = binary_table(binary, DT_RELA);
    uint64_t count = min_u64(binary_dynamic_value(binary, DT_RELACOUNT), RELOCATIONS_TO_CHECK);
    Elf64_Rela relocation;
    count = constant ? min_u64(count, table.size / sizeof relocation) : 0;
    for (size_t index = 0; index < count; index++) {
        memcpy(&relocation, table.bytes + index * sizeof relocation, sizeof relocation);
        uint64_t wanted = bias + (uint64_t)relocation.r_addend;
        const uint8_t *found = relocation.r_offset - constant->p_vaddr < constant->p_memsz
                                   ? stored_bytes(module, bias + relocation.r_offset, sizeof wanted)
                                   : NULL;
        /* Until the loader has filled it in, the word is 0 or the addend, as the linker left it. */
        if (found && memcmp(found, &wanted, sizeof wanted) != 0 &&
            memcmp(found, &relocation.r_addend, sizeof wanted) != 0 &&
            !bytes_are_zero(found, sizeof wanted))
            return false;
    }
    return true;
}

/* Code is not compared, because a debugger or a tracer may have set breakpoints in it. */
static bool constants_agree(struct module *module, const struct binary *binary, uint64_t bias)
{
    for (size_t index = 0; index < binary->segments.count; index++) {
        const Elf64_Phdr *segment = &binary->segments.items[index];
        if (segment->p_type != PT_LOAD || segment->p_flags != PF_R || segment->p_offset == 0)
            continue;
        const uint8_t *wanted = file_range(&binary->file, segment->p_offset, segment->p_filesz);
        const uint8_t *found = stored_bytes(module, bias + segment->p_vaddr, segment->p_filesz);
        if (wanted && found && memcmp(wanted, found, segment->p_filesz) != 0)
            return false;
    }
    return true;
}

/* A debug file has its binary's build id, but none of its bytes. */
static bool is_whole(const struct binary *binary)
{
    for (size_t index = 0; index < binary->segments.count; index++) {
        const Elf64_Phdr *segment = &binary->segments.items[index];
        if (segment->p_type == PT_LOAD &&
            (!file_range(&binary->file, segment->p_offset, segment->p_filesz) ||
             (!(segment->p_flags & PF_W) && segment->p_filesz < segment->p_memsz)))
            return false;
    }
    return true;
}

static bool fits_mappings(const struct module *module, const struct binary *binary, uint64_t bias)
{
    address_t end = 0;
    for (size_t index = 0; index < binary->segments.count; index++) {
        const Elf64_Phdr *segment = &binary->segments.items[index];
        if (segment->p_type == PT_LOAD && segment->p_filesz)
            end = bias + segment->p_vaddr + segment->p_filesz;
    }
    uint64_t page = max_u64(target_auxiliary_value(module->target, AT_PAGESZ), SMALLEST_PAGE);
    return !module->mapped_end || module->mapped_end - end < page;
}

bool module_matches(struct module *module, const struct binary *binary)
{
    const struct target *target = module->target;
    if ((target->machine && binary->header.e_machine != target->machine) || !is_whole(binary))
        return false;
    const char *build_id = module_stored_build_id(module);
    if (build_id && binary->build_id)
        return strcmp(build_id, binary->build_id) == 0;

    uint64_t bias = module->start - segments_start(&binary->segments);
    /* A file that a process still has mapped under this name is not worth reading in full. */
    bool is_in_doubt = !target->live_thread || module->deleted;
    return first_page_agrees(module, binary) && dynamic_section_agrees(module, binary, bias) &&
           (module_first_page(module).bytes || fits_mappings(module, binary, bias)) &&
           (!is_in_doubt ||
            (relocations_agree(module, binary, bias) && constants_agree(module, binary, bias)));
}
