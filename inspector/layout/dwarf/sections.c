/* Collects the debug sections of an ELF file that libdwarf needs to read types. */
#include "layout/dwarf/sections.h"

#include "base/error.h"

#include <errno.h>
#include <gelf.h>
#include <stdio.h>
#include <string.h>

/* libdwarf gets only these sections, so that it spends no time on lines, ranges and locations. */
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

/* gcc gives each type unit of a .dwo file a section of its own. No linker joins them, so we do. */
static bool append_section(const struct debug_sections *sections, struct debug_section *earlier,
                           struct debug_section *later)
{
    struct section *whole = &earlier->content;
    struct section *part = &later->content;
    bool is_read = debug_section_read(sections, earlier) && debug_section_read(sections, later);
    bool is_mapped = !whole->allocation;
    uint8_t *joined = is_read ? realloc(whole->allocation, whole->size + part->size + 1) : NULL;
    if (joined) {
        if (is_mapped && whole->size)
            memcpy(joined, whole->bytes, whole->size);
        if (part->size)
            memcpy(joined + whole->size, part->bytes, part->size);
        whole->bytes = whole->allocation = joined;
        whole->size += part->size;
    }
    section_close(part);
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

    if (strncmp(name, ".zdebug_", strlen(".zdebug_")) != 0 &&
        strncmp(name, ".debug_", strlen(".debug_")) != 0)
        return true;
    const char *suffix = strchr(name, '_') + 1;
    if (header.sh_type == SHT_NOBITS || !describes_types(suffix))
        return true;

    struct debug_section section;
    snprintf(section.name, sizeof section.name, ".debug_%s", suffix);
    sections->is_split |= strchr(suffix, '.') != NULL;
    if (!section_open(&section.content, stored, name))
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
        section_close(&section->content);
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

bool debug_section_read(const struct debug_sections *sections, struct debug_section *section)
{
    if (section_read(&section->content))
        return true;
    if (error_last()->code != ERROR_UNSUPPORTED)
        return error_last()->code == ERROR_CORRUPT && fail_damaged(sections, section->name);
    return fail(ERROR_UNSUPPORTED,
                "this libelf cannot decompress %s of %s; unpack it with "
                "objcopy --decompress-debug-sections",
                section->name, sections->path);
}
