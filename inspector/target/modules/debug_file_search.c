/* Searches for separate debug files where GDB would, and checks that they match the binary. */
#include "target/modules/binary_internal.h"
#include "target/modules/debuginfod.h"

#include <libdeflate.h>
#include <string.h>

/* The identity of the wanted debug file, and the first file that matched it. */
struct search {
    struct binary *owner;
    const char *build_id; /* if NULL, the checksum decides */
    uint32_t checksum;
    struct text *tried;
    struct binary *found;
};

static bool has_dwarf(struct binary *binary)
{
    GElf_Shdr header;
    return binary_section(binary, ".debug_info", &header) ||
           binary_section(binary, ".zdebug_info", &header);
}

static bool is_wanted(const struct search *search, struct binary *file)
{
    if (search->build_id)
        return file->build_id && strcmp(file->build_id, search->build_id) == 0;
    return libdeflate_crc32(0, file->file.bytes, file->file.size) == search->checksum;
}

static void try_file(struct search *search, struct binary *file, const char *root, const char *name)
{
    /* The file that dwz writes may hold strings alone. */
    GElf_Shdr header;
    bool is_useful = file && (has_dwarf(file) || binary_section(file, ".debug_str", &header));
    if (is_useful && is_wanted(search, file)) {
        search->found = file;
        return;
    }
    text_printf(search->tried, "%s%s%s%s", search->tried->length ? ", " : "", root ? root : "",
                name, is_useful ? " (another build)" : "");
    binary_destroy(file);
}

static PRINTF_LIKE(3, 4) void try_path(struct search *search, const char *root, const char *format,
                                       ...)
{
    if (search->found)
        return;
    SCOPED_TEXT(path);
    va_list arguments;
    va_start(arguments, format);
    text_vprintf(&path, format, arguments);
    va_end(arguments);

    struct binary_place place = search->owner->place;
    place.root = root;
    try_file(search, binary_open_at(text_string(&path), &place), root, text_string(&path));
}

/* Tries the path below each of the folders that hold a system's debug files. */
static void try_debug_folders(struct search *search, const char *root, const struct text *path)
{
    const char *list = getenv("OBHEAD_DEBUG_DIRS");
    for (list = list ? list : "/usr/lib/debug"; *list; list += *list == ':') {
        int length = (int)strcspn(list, ":");
        if (length)
            try_path(search, root, "%.*s%s", length, list, text_string(path));
        list += length;
    }
}

static void try_build_id(struct search *search)
{
    if (!search->build_id)
        return;
    SCOPED_TEXT(path);
    text_printf(&path, "/.build-id/%.2s/%s.debug", search->build_id, search->build_id + 2);
    if (search->owner->place.system_root)
        try_debug_folders(search, search->owner->place.system_root, &path);
    try_debug_folders(search, NULL, &path);
}

/* Links are relative to where the file really lies, and .build-id/ holds only symbolic links. */
static void append_folder(struct text *out, const struct binary *binary)
{
    CLEANUP(free_pointer) char *real = binary->place.root ? NULL : realpath(binary->path, NULL);
    const char *path = real ? real : binary->path;
    text_append_bytes(out, path, (size_t)path_folder_length(path));
}

/* The section holds a file's name, padding to four bytes, and that file's checksum. */
static const char *read_debug_link(struct binary *binary, uint32_t *checksum)
{
    struct mapped_file link = binary_section_bytes(binary, ".gnu_debuglink");
    const char *name = string_table_get(&link, 0);
    const uint8_t *stored =
        name ? file_range(&link, align_up(strlen(name) + 1, 4), sizeof *checksum) : NULL;
    if (!stored)
        return NULL;
    memcpy(checksum, stored, sizeof *checksum);
    return name + path_folder_length(name);
}

static void try_debug_link(struct search *search)
{
    const char *name = search->found ? NULL : read_debug_link(search->owner, &search->checksum);
    if (!name)
        return;
    const char *root = search->owner->place.root;
    SCOPED_TEXT(path);
    append_folder(&path, search->owner);
    try_path(search, root, "%s%s", text_string(&path), name);
    try_path(search, root, "%s.debug/%s", text_string(&path), name);
    text_append(&path, name);
    try_debug_folders(search, root, &path);
}

/* False only if the user cancelled. */
static bool try_server(struct search *search)
{
    if (search->found || !search->build_id || !debuginfod_is_wanted())
        return true;
    struct binary *file = debuginfod_fetch(search->build_id, &search->owner->place);
    if (!file && error_last()->code == ERROR_CANCELLED)
        return false;
    try_file(search, file, NULL, "debuginfod");
    if (!file)
        text_printf(search->tried, " (%s)", error_last()->message);
    return true;
}

static struct search search_for(struct binary *binary)
{
    return (struct search){binary, binary->build_id, .tried = &binary->places_tried};
}

struct binary *binary_local_debug_file(struct binary *binary)
{
    if (!binary->debug_file && has_dwarf(binary))
        return binary;
    if (!binary->debug_file && !binary->sought_locally) {
        binary->sought_locally = true;
        struct search search = search_for(binary);
        try_build_id(&search);
        try_debug_link(&search);
        binary->debug_file = search.found;
    }
    return binary->debug_file;
}

struct binary *binary_debug_file(struct binary *binary)
{
    struct search search = search_for(binary);
    search.found = binary_local_debug_file(binary);
    if (!search.found && !binary->asked_server) {
        if (!try_server(&search))
            return NULL;
        binary->asked_server = true;
        binary->debug_file = search.found;
    }
    if (!search.found)
        error_set(ERROR_NOT_FOUND, 0, "%s has no debug info%s%s", binary->path,
                  search.tried->length ? ", and none is at " : " and names no debug file",
                  text_string(search.tried));
    return search.found;
}

bool binary_shared_debug_file(struct binary *debug_file, struct binary **shared)
{
    /* The section holds a path, and then the build id of that file. */
    struct mapped_file link = binary_section_bytes(debug_file, ".gnu_debugaltlink");
    const char *path = string_table_get(&link, 0);
    *shared = debug_file->shared_debug_file;
    if (!path || *shared)
        return true;

    size_t skipped = strlen(path) + 1;
    SCOPED_TEXT(tried);
    struct search search = {
        debug_file, build_id_in_hex(link.bytes + skipped, link.size - skipped, &debug_file->arena),
        .tried = &tried};
    SCOPED_TEXT(folder);
    if (path[0] != '/')
        append_folder(&folder, debug_file);
    try_path(&search, debug_file->place.root, "%s%s", text_string(&folder), path);
    try_build_id(&search);
    if (!try_server(&search))
        return false;
    *shared = debug_file->shared_debug_file = search.found;
    return search.found ||
           fail(ERROR_NOT_FOUND,
                "%s keeps part of its debug info in another file, which is not at %s; install "
                "the whole debug package",
                debug_file->path, text_string(&tried));
}

static bool next_loaded_section(Elf *elf, Elf_Scn **section, GElf_Shdr *header)
{
    while ((*section = elf_nextscn(elf, *section)))
        if (gelf_getshdr(*section, header) && header->sh_flags & SHF_ALLOC &&
            header->sh_flags & (SHF_EXECINSTR | SHF_WRITE) && header->sh_type != SHT_DYNAMIC)
            return true;
    return false;
}

/* Stripping moves no code or data, and a debug file keeps the headers of the sections it drops. */
static bool has_same_sections(struct binary *binary, struct binary *file)
{
    GElf_Shdr wanted;
    for (Elf_Scn *own = NULL; next_loaded_section(binary_elf(binary), &own, &wanted);) {
        GElf_Shdr header;
        bool found = false;
        for (Elf_Scn *other = NULL;
             !found && next_loaded_section(binary_elf(file), &other, &header);)
            found = header.sh_addr == wanted.sh_addr && header.sh_size == wanted.sh_size;
        if (!found)
            return false;
    }
    return binary->header.e_shnum ||
           segments_end(&binary->segments) == segments_end(&file->segments);
}

static bool is_same_build(struct binary *binary, struct binary *file)
{
    if (binary->build_id && file->build_id)
        return strcmp(binary->build_id, file->build_id) == 0;
    return binary->header.e_machine == file->header.e_machine &&
           binary->header.e_entry == file->header.e_entry && has_same_sections(binary, file);
}

static bool check_debug_file(struct binary *binary, struct binary *file)
{
    if (!has_dwarf(file))
        return fail(ERROR_NOT_FOUND, "%s holds no debug info; name the unstripped or .debug file",
                    file->path);
    return is_same_build(binary, file) ||
           fail(ERROR_USAGE,
                "%s belongs to another build than %s; name that build's debug file%s%s", file->path,
                binary->path, binary->build_id ? ", with build id " : "",
                binary->build_id ? binary->build_id : "");
}

bool binary_use_debug_file(struct binary *binary, const char *path)
{
    struct binary_place place = binary->place;
    place.root = NULL;
    struct binary *file = binary_open_at(path, &place);
    if (!file || !check_debug_file(binary, file)) {
        binary_destroy(file);
        return false;
    }
    /* The previous debug file stays open, because pointers to its strings may be in use. */
    file->debug_file = binary->debug_file;
    binary->debug_file = file;
    return true;
}
