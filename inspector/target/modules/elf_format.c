/* Parses ELF headers, segments and notes from bytes that may be truncated. */
#include "target/modules/elf_format.h"

#include "base/error.h"

#include <string.h>

#define SUPPORTED "obhead reads 64-bit little-endian targets, x86-64 and aarch64"

enum {
    MAX_BUILD_ID_SIZE = 64
};

static const char *machine_name(unsigned machine)
{
    static const struct {
        unsigned machine;
        const char *name;
    } names[] = {
        {EM_X86_64, "x86-64"}, {EM_AARCH64, "aarch64"}, {EM_386, "i386"},   {EM_ARM, "ARM"},
        {EM_PPC, "PowerPC"},   {EM_PPC64, "PowerPC"},   {EM_S390, "s390"},  {EM_MIPS, "MIPS"},
        {EM_RISCV, "RISC-V"},  {EM_SPARCV9, "SPARC"},   {258, "LoongArch"},
    };
    for (size_t index = 0; index < COUNT_OF(names); index++)
        if (names[index].machine == machine)
            return names[index].name;
    return "an unknown architecture";
}

bool elf_read_header(const struct mapped_file *file, const char *name, Elf64_Ehdr *header)
{
    if (!file_starts_with(file, ELFMAG))
        return fail(ERROR_UNSUPPORTED, "%s is not an ELF file; name an executable or a library",
                    name);
    if (file->size < sizeof *header)
        return fail(ERROR_CORRUPT, "%s is truncated inside its ELF header; get a complete copy",
                    name);
    memcpy(header, file->bytes, sizeof *header);

    bool is_narrow = header->e_ident[EI_CLASS] != ELFCLASS64;
    bool is_big_endian = header->e_ident[EI_DATA] != ELFDATA2LSB;
    if (is_narrow || is_big_endian)
        return fail(
            ERROR_UNSUPPORTED, "%s is %s%s (%s); " SUPPORTED, name, is_narrow ? "32-bit" : "64-bit",
            is_big_endian ? " big-endian" : "",
            machine_name(is_big_endian ? __builtin_bswap16(header->e_machine) : header->e_machine));
    return true;
}

const char *elf_architecture(unsigned machine, const char *name)
{
    if (machine == EM_X86_64 || machine == EM_AARCH64)
        return machine_name(machine);
    error_set(ERROR_UNSUPPORTED, 0, "%s is for %s; " SUPPORTED, name, machine_name(machine));
    return NULL;
}

Elf64_Ehdr elf_core_header(unsigned machine)
{
    return (Elf64_Ehdr){
        .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
        .e_type = ET_CORE,
        .e_machine = (Elf64_Half)machine,
        .e_version = EV_CURRENT,
        .e_ehsize = sizeof(Elf64_Ehdr),
        .e_phentsize = sizeof(Elf64_Phdr),
    };
}

bool elf_next_note(struct mapped_file *notes, uint64_t alignment, struct note *note)
{
    Elf64_Nhdr header;
    if (!file_range(notes, 0, sizeof header))
        return false;
    memcpy(&header, notes->bytes, sizeof header);
    alignment = alignment == 8 ? 8 : 4;
    uint64_t start = align_up(sizeof header + header.n_namesz, alignment);
    const uint8_t *bytes = file_range(notes, start, header.n_descsz);
    if (!bytes)
        return false;

    const char *owner = (const char *)notes->bytes + sizeof header;
    *note = (struct note){memchr(owner, '\0', header.n_namesz) ? owner : "", header.n_type, bytes,
                          header.n_descsz};
    uint64_t size = min_u64(align_up(start + header.n_descsz, alignment), notes->size);
    notes->bytes += size;
    notes->size -= size;
    return true;
}

bool elf_read_segments(const struct mapped_file *file, const Elf64_Ehdr *header,
                       struct arena *arena, struct segments *segments)
{
    size_t size = header->e_phnum * sizeof(Elf64_Phdr);
    const uint8_t *bytes = file_range(file, header->e_phoff, size);
    if (!bytes)
        return fail(ERROR_CORRUPT, "its program headers lie past its end");
    segments->items = arena_copy(arena, bytes, size);
    segments->count = segments->items ? header->e_phnum : 0;
    return segments->items != NULL;
}

const Elf64_Phdr *segments_find(const struct segments *segments, uint32_t type)
{
    for (size_t index = 0; index < segments->count; index++)
        if (segments->items[index].p_type == type)
            return &segments->items[index];
    return NULL;
}

uint64_t segments_start(const struct segments *segments)
{
    const Elf64_Phdr *first = segments_find(segments, PT_LOAD);
    return first ? first->p_vaddr - first->p_offset : 0;
}

uint64_t segments_end(const struct segments *segments)
{
    uint64_t end = 0;
    for (size_t index = 0; index < segments->count; index++)
        if (segments->items[index].p_type == PT_LOAD)
            end = max_u64(end, segments->items[index].p_vaddr + segments->items[index].p_memsz);
    return end;
}

const char *build_id_in_hex(const uint8_t *bytes, size_t size, struct arena *arena)
{
    static const char digits[] = "0123456789abcdef";
    char *hex = size > 1 && size <= MAX_BUILD_ID_SIZE ? arena_alloc(arena, 2 * size + 1, 1) : NULL;
    for (size_t index = 0; hex && index < size; index++) {
        hex[2 * index] = digits[bytes[index] >> 4];
        hex[2 * index + 1] = digits[bytes[index] & 15];
    }
    return hex;
}

const char *elf_build_id(const struct mapped_file *file, const struct segments *segments,
                         struct arena *arena)
{
    for (size_t index = 0; index < segments->count; index++) {
        const Elf64_Phdr *segment = &segments->items[index];
        if (segment->p_type != PT_NOTE)
            continue;
        struct mapped_file notes = {file_range(file, segment->p_offset, segment->p_filesz),
                                    segment->p_filesz};
        for (struct note note; elf_next_note(&notes, segment->p_align, &note);)
            if (note.type == NT_GNU_BUILD_ID && strcmp(note.owner, "GNU") == 0)
                return build_id_in_hex(note.bytes, note.size, arena);
    }
    return NULL;
}
