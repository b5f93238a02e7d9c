/* Reads a binary's dynamic section, and searches for its libraries as the dynamic linker does. */
#include "layout/linkage.h"

#include "layout/series.h"

#include <elf.h>
#include <string.h>

enum {
    MAX_LIBRARIES = 256,
};

/* $ORIGIN stands for the run paths that a library inherits from whatever loads it. */
#define USUAL_FOLDERS                                                         \
    "$ORIGIN:/lib64:/usr/lib64:/lib/x86_64-linux-gnu:/lib/aarch64-linux-gnu:" \
    "/usr/lib/x86_64-linux-gnu:/usr/lib/aarch64-linux-gnu:/usr/local/lib:/lib:/usr/lib"

static bool read_item(struct binary *binary, const char *section, size_t index, void *item,
                      size_t item_size)
{
    struct mapped_file items = binary_section_bytes(binary, section);
    const uint8_t *bytes = file_range(&items, index * item_size, item_size);
    return bytes && memcpy(item, bytes, item_size);
}

static const char *dynamic_string(struct binary *binary, uint64_t offset)
{
    struct mapped_file strings = binary_section_bytes(binary, ".dynstr");
    const char *string = string_table_get(&strings, offset);
    return string ? string : "";
}

/* The string of the next dynamic entry with this tag, from *index on; NULL after the last. */
static const char *next_string(struct binary *binary, int64_t tag, size_t *index)
{
    Elf64_Dyn entry;
    while (read_item(binary, ".dynamic", (*index)++, &entry, sizeof entry))
        if (entry.d_tag == tag)
            return dynamic_string(binary, entry.d_un.d_val);
    return NULL;
}

bool linkage_search(struct binary *binary, const char *folders, const char *name, struct text *path)
{
    CLEANUP(free_pointer) char *origin = realpath(binary_path(binary), NULL);
    if (!origin)
        return false;
    *strrchr(origin, '/') = '\0';
    for (size_t length = 0; *folders; folders += length + (folders[length] == ':')) {
        length = strcspn(folders, ":");
        size_t variable = folders[0] == '$' ? strcspn(folders, "/:") : 0;
        text_truncate(path, 0);
        text_printf(path, "%s%.*s/%s", variable ? origin : "", (int)(length - variable),
                    folders + variable, name);
        if (length && access(text_string(path), F_OK) == 0)
            return true;
    }
    return false;
}

static bool is_libpython(const char *library)
{
    return strncmp(basename(library), "libpython", strlen("libpython")) == 0;
}

const char *linkage_libpython(struct binary *binary)
{
    size_t index = 0;
    for (const char *library; (library = next_string(binary, DT_NEEDED, &index));)
        if (is_libpython(library))
            return basename(library);
    return NULL;
}

const char *linkage_run_path(struct binary *binary)
{
    const char *path = next_string(binary, DT_RUNPATH, &(size_t){0});
    path = path ? path : next_string(binary, DT_RPATH, &(size_t){0});
    return path ? path : "";
}

static struct binary *open_library(struct binary *user, const char *name)
{
    if (strchr(name, '/'))
        return binary_open(name, NULL);
    SCOPED_TEXT(path);
    const char *chosen = secure_getenv("LD_LIBRARY_PATH");
    bool is_found = linkage_search(user, linkage_run_path(user), name, &path) ||
                    linkage_search(user, chosen ? chosen : "", name, &path) ||
                    linkage_search(user, USUAL_FOLDERS, name, &path);
    return is_found ? binary_open(text_string(&path), NULL) : NULL;
}

static bool is_open(const struct missing_symbols *missing, const char *name)
{
    vector_for_each (library, &missing->libraries)
        if (strcmp(basename(binary_path(*library)), basename(name)) == 0)
            return true;
    return false;
}

static void drop_exported(struct missing_symbols *missing, struct binary *library)
{
    size_t kept = 0;
    vector_for_each (name, &missing->names)
        if (!binary_exports(library, *name))
            missing->names.items[kept++] = *name;
    missing->names.count = kept;
}

/* Other libraries, such as PySide's, also have functions whose names start with Py. */
static bool consult_libraries(struct missing_symbols *missing, struct binary *user)
{
    size_t index = 0;
    for (const char *name; missing->names.count && (name = next_string(user, DT_NEEDED, &index));) {
        if (is_libpython(name) || is_open(missing, name))
            continue;
        if (!vector_reserve(&missing->libraries, missing->libraries.count + 1))
            return false;
        struct binary *library =
            missing->libraries.count < MAX_LIBRARIES ? open_library(user, name) : NULL;
        if (!library) {
            missing->unseen_library = name;
            continue;
        }
        missing->libraries.items[missing->libraries.count++] = library;
        drop_exported(missing, library);
        if (!consult_libraries(missing, library))
            return false;
    }
    return true;
}

bool linkage_find_missing(struct binary *extension, struct binary *interpreter,
                          struct missing_symbols *missing)
{
    Elf64_Sym symbol;
    for (size_t index = 0; read_item(extension, ".dynsym", index, &symbol, sizeof symbol);
         index++) {
        if (symbol.st_shndx != SHN_UNDEF || ELF64_ST_BIND(symbol.st_info) != STB_GLOBAL)
            continue;
        const char *name = dynamic_string(extension, symbol.st_name);
        if (has_pythons_prefix(name) && !vector_push(&missing->names, name))
            return false;
    }
    drop_exported(missing, interpreter);
    return consult_libraries(missing, extension);
}

void missing_symbols_free(struct missing_symbols *missing)
{
    vector_for_each (library, &missing->libraries)
        binary_destroy(*library);
    vector_free(&missing->libraries);
    vector_free(&missing->names);
}
