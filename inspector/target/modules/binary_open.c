/* Opens and maps an ELF file, and gives access to its segments and sections. */
#include "target/modules/binary_internal.h"

#include <errno.h>
#include <string.h>

/* The file that dwz writes has no segments, so its note is found only as a section. */
static const char *find_build_id(struct binary *binary)
{
    if (binary->segments.count)
        return elf_build_id(&binary->file, &binary->segments, &binary->arena);
    struct mapped_file notes = binary_section_bytes(binary, ".note.gnu.build-id");
    struct note note;
    return elf_next_note(&notes, 4, &note) ? build_id_in_hex(note.bytes, note.size, &binary->arena)
                                           : NULL;
}

static bool load(struct binary *binary, const char *path, const struct binary_place *place)
{
    binary->path = path;
    binary->place = *place;
    if (!arena_keep(&binary->arena, &binary->path) ||
        !arena_keep(&binary->arena, &binary->place.root) ||
        !arena_keep(&binary->arena, &binary->place.system_root))
        return false;
    if (!file_map(binary->descriptor, &binary->file))
        return fail(ERROR_SYSTEM, "cannot map %s: %s; copy it to a local disk", path,
                    strerror(errno));
    if (!elf_read_header(&binary->file, path, &binary->header))
        return false;
    if (binary->header.e_type == ET_CORE)
        return fail(ERROR_USAGE, "%s is a core file; name an executable or a library", path);
    if (!elf_read_segments(&binary->file, &binary->header, &binary->arena, &binary->segments))
        return fail(error_last()->code, "cannot read %s: %s; get a complete copy", path,
                    error_last()->message);
    binary->build_id = find_build_id(binary);
    return true;
}

struct binary *binary_from_descriptor(int descriptor, const char *path,
                                      const struct binary_place *place)
{
    struct binary *binary = allocate_zeroed(sizeof *binary);
    if (!binary) {
        close(descriptor);
        return NULL;
    }
    binary->descriptor = descriptor;
    if (load(binary, path, place))
        return binary;
    binary_destroy(binary);
    return NULL;
}

struct binary *binary_open_at(const char *path, const struct binary_place *place)
{
    int descriptor = file_open(place->root, path);
    if (descriptor >= 0)
        return binary_from_descriptor(descriptor, path, place);
    error_set(errno == ENOENT || errno == ENOTDIR ? ERROR_NOT_FOUND : ERROR_SYSTEM, 0,
              "cannot open %s%s: %s; check the path and its permissions",
              place->root ? place->root : "", path, file_strerror(errno));
    return NULL;
}

struct binary *binary_open(const char *path, const struct target_options *options)
{
    struct binary_place place = {0};
    if (options)
        place = (struct binary_place){NULL, options->sysroot, options->progress};
    return binary_open_at(path, &place);
}

void binary_destroy(struct binary *binary)
{
    if (!binary)
        return;
    binary_destroy(binary->debug_file);
    binary_destroy(binary->shared_debug_file);
    text_free(&binary->places_tried);
    elf_end(binary->elf);
    file_unmap(&binary->file);
    close(binary->descriptor);
    arena_free(&binary->arena);
    free(binary);
}

const char *binary_path(const struct binary *binary)
{
    return binary->path;
}

int binary_descriptor(const struct binary *binary)
{
    return binary->descriptor;
}

const char *binary_build_id(const struct binary *binary)
{
    return binary->build_id;
}

unsigned binary_machine(const struct binary *binary)
{
    return binary->header.e_machine;
}

const Elf64_Phdr *binary_segment_at(const struct binary *binary, uint64_t address)
{
    for (size_t index = 0; index < binary->segments.count; index++) {
        const Elf64_Phdr *segment = &binary->segments.items[index];
        if (segment->p_type == PT_LOAD && address - segment->p_vaddr < segment->p_filesz &&
            file_range(&binary->file, segment->p_offset, segment->p_filesz))
            return segment;
    }
    return NULL;
}

bool binary_read(const struct binary *binary, uint64_t address, void *buffer, size_t size)
{
    const Elf64_Phdr *segment = binary_segment_at(binary, address);
    if (!segment || size > segment->p_filesz - (address - segment->p_vaddr))
        return false;
    memcpy(buffer, binary->file.bytes + segment->p_offset + (address - segment->p_vaddr), size);
    return true;
}

Elf *binary_elf(struct binary *binary)
{
    if (binary->elf || elf_version(EV_CURRENT) == EV_NONE)
        return binary->elf;
    errno = 0;
    binary->elf = elf_begin(binary->descriptor, ELF_C_READ_MMAP, NULL);
    /* If libelf cannot map the file, it carries on, and later reports sections as missing. */
    if (errno == ENOMEM)
        (void)fail_no_memory();
    return binary->elf;
}

Elf_Scn *binary_section(struct binary *binary, const char *name, GElf_Shdr *header)
{
    Elf *elf = binary_elf(binary);
    size_t names = 0;
    if (elf_getshdrstrndx(elf, &names) != 0)
        return NULL;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        const char *found =
            gelf_getshdr(section, header) ? elf_strptr(elf, names, header->sh_name) : NULL;
        if (found && header->sh_type != SHT_NOBITS && strcmp(found, name) == 0)
            return section;
    }
    return NULL;
}

struct mapped_file binary_section_bytes(struct binary *binary, const char *name)
{
    GElf_Shdr header;
    const uint8_t *bytes = binary_section(binary, name, &header)
                               ? file_range(&binary->file, header.sh_offset, header.sh_size)
                               : NULL;
    return (struct mapped_file){bytes, bytes ? header.sh_size : 0};
}

bool binary_has_text(struct binary *binary, const char *text)
{
    struct mapped_file constants = binary_section_bytes(binary, ".rodata");
    if (!constants.bytes)
        constants = binary->file;
    return memmem(constants.bytes, constants.size, text, strlen(text)) != NULL;
}

bool binary_read_section(struct binary *binary, const char *name, struct section *section)
{
    GElf_Shdr header;
    return section_open(section, binary_section(binary, name, &header), name) &&
           section_read(section) && section->bytes;
}

const char *string_table_get(const struct mapped_file *table, uint64_t offset)
{
    const uint8_t *string = file_range(table, offset, 1);
    return string && memchr(string, '\0', table->size - offset) ? (const char *)string : NULL;
}
