#include "target/modules/dwarf_image.h"

#include "target/worker.h"

#include <string.h>
#include <sys/mman.h>

enum {
    HUGE_PAGE = 2 << 20
};

/* The first is larger than all the others together. */
static const char *const read_sections[] = {
    ".debug_info",   ".debug_abbrev",   ".debug_addr",     ".debug_aranges", ".debug_line",
    ".debug_ranges", ".debug_line_str", ".debug_rnglists", ".debug_str",     ".debug_str_offsets",
};
static const char *const unread_sections[] = {
    ".debug_frame",   ".debug_loc",   ".debug_loclists",
    ".debug_macinfo", ".debug_macro", ".debug_pubnames",
};

struct section {
    uint64_t header_offset;
    Elf64_Shdr header;
    struct mapped_file deflated; /* empty unless it is ours to inflate */
    uint64_t inflated_offset;
    uint64_t inflated_size;
    struct dwarf_image *image;
};

static bool find_section(struct binary *file, const char *name, struct section *section)
{
    Elf_Scn *found = binary_section(file, name, &section->header);
    section->header_offset = file->header.e_shoff + elf_ndxscn(found) * sizeof section->header;
    return found && file_range(&file->file, section->header_offset, sizeof section->header);
}

/* Any other compression, and whatever is damaged, is left to libdw. */
static void find_deflated(struct binary *file, const char *name, struct section *section)
{
    Elf64_Chdr prefix;
    struct mapped_file stored = binary_section_bytes(file, name);
    if (!find_section(file, name, section) || !(section->header.sh_flags & SHF_COMPRESSED) ||
        stored.size < sizeof prefix)
        return;
    memcpy(&prefix, stored.bytes, sizeof prefix);
    if (prefix.ch_type != ELFCOMPRESS_ZLIB || prefix.ch_size / MAX_DEFLATE_RATIO > stored.size)
        return;
    section->deflated =
        (struct mapped_file){stored.bytes + sizeof prefix, stored.size - sizeof prefix};
    section->inflated_size = prefix.ch_size;
}

static void write_header(struct dwarf_image *image, const struct section *section)
{
    memcpy(image->bytes + section->header_offset, &section->header, sizeof section->header);
}

static void *inflate_section(void *context)
{
    struct section *section = context;
    if (!section->deflated.bytes ||
        !elf_inflate(section->deflated, section->image->bytes + section->inflated_offset,
                     section->inflated_size))
        return NULL;
    section->header.sh_flags &= ~(uint64_t)SHF_COMPRESSED;
    section->header.sh_offset = section->inflated_offset;
    section->header.sh_size = section->inflated_size;
    write_header(section->image, section);
    return NULL;
}

static void inflate_on_two_cores(struct section *sections, size_t count)
{
    pthread_t thread;
    bool has_help = sections[0].deflated.bytes && worker_start(&thread, inflate_section, sections);
    for (size_t index = has_help; index < count; index++)
        inflate_section(&sections[index]);
    if (has_help)
        pthread_join(thread, NULL);
}

static void hide_section(struct dwarf_image *image, struct binary *file, const char *name)
{
    struct section section;
    if (!find_section(file, name, &section))
        return;
    section.header.sh_type = SHT_NOBITS;
    write_header(image, &section);
}

static bool map_image(struct dwarf_image *image, const struct binary *file)
{
    int access = PROT_READ | PROT_WRITE;
    int flags = MAP_PRIVATE | MAP_NORESERVE;
    void *bytes = mmap(NULL, image->size, access, flags | MAP_ANONYMOUS, -1, 0);
    if (bytes == MAP_FAILED)
        return fail_no_memory();
    image->bytes = bytes;
    /* In small pages, the faults would take as long as the inflating. */
    madvise(bytes, image->size, MADV_HUGEPAGE);
    return mmap(bytes, file->file.size, access, flags | MAP_FIXED, file->descriptor, 0) == bytes ||
           fail_no_memory();
}

bool dwarf_image_open(struct dwarf_image *image, struct binary *file)
{
    struct section sections[COUNT_OF(read_sections)] = {0};
    *image = (struct dwarf_image){.size = align_up(file->file.size, HUGE_PAGE) + HUGE_PAGE};
    for (size_t index = 0; index < COUNT_OF(sections); index++) {
        find_deflated(file, read_sections[index], &sections[index]);
        sections[index].image = image;
        sections[index].inflated_offset = image->size;
        image->size += align_up(sections[index].inflated_size, sizeof(uint64_t));
    }
    if (!map_image(image, file))
        return false;
    inflate_on_two_cores(sections, COUNT_OF(sections));
    for (size_t index = 0; index < COUNT_OF(unread_sections); index++)
        hide_section(image, file, unread_sections[index]);
    image->elf = elf_memory((char *)image->bytes, image->size);
    return image->elf || fail(ERROR_CORRUPT, "cannot read %s: %s", file->path, elf_errmsg(-1));
}

void dwarf_image_close(struct dwarf_image *image)
{
    elf_end(image->elf);
    if (image->bytes)
        munmap(image->bytes, image->size);
}
