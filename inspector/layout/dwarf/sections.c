#include "layout/dwarf/sections.h"

#include "base/error.h"
#include "target/modules/elf_format.h"

#include <endian.h>
#include <errno.h>
#include <gelf.h>
#include <stdio.h>
#include <string.h>

enum {
    GNU_HEADER_SIZE = 12 /* of a .zdebug section: "ZLIB", then a big-endian size */
};

/* libdwarf is shown no others, so that it spends no time on lines, ranges and locations. */
static bool describes_types(const char *suffix)
{
    static const char *const wanted[] = {"info",        "types",    "abbrev",   "str", "line_str",
                                         "str_offsets", "cu_index", "tu_index", "addr"};
    size_t length = strcspn(suffix, ".");
    if (suffix[length] && strcmp(suffix + length, ".dwo") != 0)
        return false;
    for (size_t index = 0; index < COUNT_OF(wanted); index++)
        if (strlen(wanted[index]) == length && memcmp(wanted[index], suffix, length) == 0)
            return true;
    return false;
}

static bool fail_damaged(const struct debug_sections *sections, const char *part)
{
    if (errno == ENOMEM)
        return fail_no_memory();
    return fail(ERROR_CORRUPT, "cannot read %s of %s; the file is damaged, so get a fresh copy",
                part, sections->path);
}

static bool read_gnu_header(struct debug_section *section)
{
    const Elf_Data *data = elf_rawdata(section->stored, NULL);
    if (!data || data->d_size < GNU_HEADER_SIZE || memcmp(data->d_buf, "ZLIB", 4) != 0)
        return false;
    memcpy(&section->size, (const char *)data->d_buf + 4, sizeof section->size);
    section->size = be64toh(section->size);
    section->header_size = GNU_HEADER_SIZE;
    section->compression = ELFCOMPRESS_ZLIB;
    return true;
}

static bool read_elf_header(Elf *elf, struct debug_section *section)
{
    GElf_Chdr header;
    if (!gelf_getchdr(section->stored, &header))
        return false;
    section->size = header.ch_size;
    section->header_size = gelf_fsize(elf, ELF_T_CHDR, 1, EV_CURRENT);
    section->compression = header.ch_type;
    return true;
}

/* gcc gives each type unit of a .dwo file a section of its own. No linker joins them, so we do. */
static bool append_section(const struct debug_sections *sections, struct debug_section *whole,
                           struct debug_section *part)
{
    bool is_read = debug_section_read(sections, whole) && debug_section_read(sections, part);
    bool is_mapped = !whole->inflated;
    uint8_t *joined = is_read ? realloc(whole->inflated, whole->size + part->size + 1) : NULL;
    if (joined) {
        if (is_mapped && whole->size)
            memcpy(joined, whole->bytes, whole->size);
        if (part->size)
            memcpy(joined + whole->size, part->bytes, part->size);
        whole->bytes = whole->inflated = joined;
        whole->size += part->size;
    }
    free(part->inflated);
    return joined || (is_read && fail_no_memory());
}

static bool add_section(struct debug_sections *sections, Elf_Scn *stored, size_t names)
{
    GElf_Shdr header;
    const char *name =
        gelf_getshdr(stored, &header) ? elf_strptr(sections->elf, names, header.sh_name) : NULL;
    if (!name)
        return fail_damaged(sections, "the section headers");
    if (strcmp(name, ".rela.debug_info") == 0 && elf64_getehdr(sections->elf) &&
        elf64_getehdr(sections->elf)->e_type == ET_REL)
        return fail(ERROR_UNSUPPORTED, "%s is an object file; link it first", sections->path);

    bool is_gnu = strncmp(name, ".zdebug_", strlen(".zdebug_")) == 0;
    if (!is_gnu && strncmp(name, ".debug_", strlen(".debug_")) != 0)
        return true;
    const char *suffix = strchr(name, '_') + 1;
    if (header.sh_type == SHT_NOBITS || !describes_types(suffix))
        return true;

    struct debug_section section = {.size = header.sh_size, .stored = stored};
    snprintf(section.name, sizeof section.name, ".debug_%s", suffix);
    sections->is_split |= strchr(suffix, '.') != NULL;
    if (is_gnu ? !read_gnu_header(&section)
               : header.sh_flags & SHF_COMPRESSED && !read_elf_header(sections->elf, &section))
        return fail_damaged(sections, section.name);
    struct debug_section *earlier = debug_section_named(sections, section.name);
    return earlier ? append_section(sections, earlier, &section)
                   : vector_push(&sections->all, section);
}

bool debug_sections_open(struct debug_sections *sections, int descriptor, const char *path)
{
    errno = 0;
    elf_version(EV_CURRENT);
    *sections =
        (struct debug_sections){.elf = elf_begin(descriptor, ELF_C_READ_MMAP, NULL), .path = path};
    GElf_Ehdr header;
    size_t names = 0;
    if (!gelf_getehdr(sections->elf, &header) || elf_getshdrstrndx(sections->elf, &names) != 0 ||
        elf_cntl(sections->elf, ELF_C_FDREAD) != 0)
        return fail_damaged(sections, "the ELF header");
    if (header.e_ident[EI_DATA] != ELFDATA2LSB)
        return fail(ERROR_UNSUPPORTED, "%s is big-endian; obhead reads little-endian builds", path);
    sections->pointer_size = header.e_ident[EI_CLASS] == ELFCLASS64 ? 8 : 4;

    for (Elf_Scn *stored = NULL; (stored = elf_nextscn(sections->elf, stored));)
        if (!add_section(sections, stored, names))
            return false;
    return true;
}

void debug_sections_close(struct debug_sections *sections)
{
    vector_for_each (section, &sections->all)
        free(section->inflated);
    vector_free(&sections->all);
    elf_end(sections->elf);
}

struct debug_section *debug_section_named(const struct debug_sections *sections, const char *name)
{
    vector_for_each (section, &sections->all)
        if (strcmp(section->name, name) == 0)
            return section;
    return NULL;
}

static bool inflate_section(const struct debug_sections *sections, struct debug_section *section)
{
    const Elf_Data *data = elf_rawdata(section->stored, NULL);
    if (!data || section->size / MAX_DEFLATE_RATIO > data->d_size)
        return fail_damaged(sections, section->name);
    free(section->inflated);
    section->inflated = malloc(section->size + 1);
    if (!section->inflated)
        return fail_no_memory();
    struct mapped_file stream = {(const uint8_t *)data->d_buf + section->header_size,
                                 data->d_size - section->header_size};
    if (!elf_inflate(stream, section->inflated, section->size))
        return fail_damaged(sections, section->name);
    section->bytes = section->inflated;
    return true;
}

bool debug_section_read(const struct debug_sections *sections, struct debug_section *section)
{
    if (section->bytes)
        return true;
    if (section->compression == ELFCOMPRESS_ZLIB)
        return inflate_section(sections, section);
    if (section->compression && elf_compress(section->stored, 0, 0) < 0)
        return fail(ERROR_UNSUPPORTED,
                    "this libelf cannot decompress %s of %s; unpack it with "
                    "objcopy --decompress-debug-sections",
                    section->name, sections->path);
    const Elf_Data *data = elf_getdata(section->stored, NULL);
    if (!data || data->d_size != section->size)
        return fail_damaged(sections, section->name);
    section->bytes = data->d_buf;
    return true;
}
