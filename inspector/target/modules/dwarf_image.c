/* Maps a private copy of a debug file, and inflates the sections that libdw will read. */
#include "target/modules/dwarf_image.h"

#include "target/modules/section.h"
#include "target/worker.h"

#include <string.h>
#include <sys/mman.h>

enum {
    HUGE_PAGE = 2 << 20
};

/* .debug_info comes first, because it is larger than the rest together and gets its own thread. */
static const char *const read_sections[] = {
    ".debug_info",   ".debug_abbrev",   ".debug_addr",     ".debug_aranges", ".debug_line",
    ".debug_ranges", ".debug_line_str", ".debug_rnglists", ".debug_str",     ".debug_str_offsets",
};
static const char *const unread_sections[] = {
    ".debug_frame",   ".debug_loc",   ".debug_loclists",
    ".debug_macinfo", ".debug_macro", ".debug_pubnames",
};

struct image_section {
    uint8_t *header; /* its place in the image */
    struct section content;
    uint64_t offset; /* of its inflated bytes in the image */
    struct dwarf_image *image;
};

/* Any other compression, and whatever is damaged, is left to libdw. */
static void find_deflated(struct binary *file, const char *name, struct section *content)
{
    GElf_Shdr header;
    if (!section_open(content, binary_section(file, name, &header), name) ||
        !content->deflated.bytes)
        *content = (struct section){0};
}

/* Returns the place of the section's header in the image, or NULL. */
static uint8_t *find_header(const struct dwarf_image *image, struct binary *file, const char *name)
{
    GElf_Shdr header;
    Elf_Scn *found = binary_section(file, name, &header);
    uint64_t offset = file->header.e_shoff + elf_ndxscn(found) * sizeof header;
    return found && file_range(&file->file, offset, sizeof header) ? image->bytes + offset : NULL;
}

static void *inflate_section(void *context)
{
    const struct image_section *section = context;
    Elf64_Shdr header;
    if (!section->header || !section->content.deflated.bytes ||
        !section_inflate(&section->content, section->image->bytes + section->offset))
        return NULL;
    memcpy(&header, section->header, sizeof header);
    header.sh_flags &= ~(uint64_t)SHF_COMPRESSED;
    header.sh_offset = section->offset;
    header.sh_size = section->content.size;
    memcpy(section->header, &header, sizeof header);
    return NULL;
}

static void inflate_on_two_cores(struct image_section *sections, size_t count)
{
    pthread_t thread;
    bool has_worker =
        sections[0].content.deflated.bytes && worker_start(&thread, inflate_section, sections);
    for (size_t index = has_worker; index < count; index++)
        inflate_section(&sections[index]);
    if (has_worker)
        pthread_join(thread, NULL);
}

static void hide_section(uint8_t *header)
{
    if (header)
        memcpy(header + offsetof(Elf64_Shdr, sh_type), &(Elf64_Word){SHT_NOBITS},
               sizeof(Elf64_Word));
}

static bool map_image(struct dwarf_image *image, const struct binary *file)
{
    int access = PROT_READ | PROT_WRITE;
    int flags = MAP_PRIVATE | MAP_NORESERVE;
    void *bytes = mmap(NULL, image->size, access, flags | MAP_ANONYMOUS, -1, 0);
    if (bytes == MAP_FAILED)
        return fail_no_memory();
    image->bytes = bytes;
    /* With small pages, the page faults would take as long as the inflating. */
    madvise(bytes, image->size, MADV_HUGEPAGE);
    return mmap(bytes, file->file.size, access, flags | MAP_FIXED, file->descriptor, 0) == bytes ||
           fail_no_memory();
}

bool dwarf_image_open(struct dwarf_image *image, struct binary *file)
{
    struct image_section sections[COUNT_OF(read_sections)] = {0};
    *image = (struct dwarf_image){.size = align_up(file->file.size, HUGE_PAGE) + HUGE_PAGE};
    for (size_t index = 0; index < COUNT_OF(sections); index++) {
        find_deflated(file, read_sections[index], &sections[index].content);
        sections[index].image = image;
        sections[index].offset = image->size;
        image->size += align_up(sections[index].content.size, sizeof(uint64_t));
    }
    if (!map_image(image, file))
        return false;
    for (size_t index = 0; index < COUNT_OF(sections); index++)
        sections[index].header = find_header(image, file, read_sections[index]);
    inflate_on_two_cores(sections, COUNT_OF(sections));
    for (size_t index = 0; index < COUNT_OF(unread_sections); index++)
        hide_section(find_header(image, file, unread_sections[index]));
    image->elf = elf_memory((char *)image->bytes, image->size);
    return image->elf || fail(ERROR_CORRUPT, "cannot read %s: %s", file->path, elf_errmsg(-1));
}

void dwarf_image_close(struct dwarf_image *image)
{
    elf_end(image->elf);
    if (image->bytes)
        munmap(image->bytes, image->size);
}
