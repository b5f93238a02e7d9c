#include "layout/installation.h"

#include "base/text.h"
#include "layout/cache.h"
#include "layout/catalog_builder.h"

#include <dirent.h>
#include <gelf.h>
#include <string.h>

struct dependencies {
    const char *libpython;
    const char *search_path;
};

/* The strings live as long as `elf`. */
static struct dependencies read_dependencies(Elf *elf)
{
    struct dependencies found = {.search_path = ""};
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        GElf_Dyn entry;
        if (!gelf_getshdr(section, &header) || header.sh_type != SHT_DYNAMIC)
            continue;
        for (int index = 0; gelf_getdyn(elf_getdata(section, NULL), index, &entry); index++) {
            const char *string = elf_strptr(elf, header.sh_link, entry.d_un.d_val);
            if (string && (entry.d_tag == DT_RUNPATH || entry.d_tag == DT_RPATH))
                found.search_path = string;
            if (string && entry.d_tag == DT_NEEDED && strstr(string, "libpython"))
                found.libpython = string;
        }
    }
    return found;
}

/* Sets `path` to the first that exists of `name` in each folder, with $ORIGIN as ld.so has it. */
static bool find_in(const char *folders, const char *origin, const char *name, struct text *path)
{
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

/* Cuts a real path in two: it keeps the folder, and the file's name is returned. */
static const char *split_name(char *path)
{
    char *slash = strrchr(path, '/');
    *slash = '\0';
    return slash + 1;
}

static void release_elf(Elf *const *elf)
{
    elf_end(*elf);
}

bool installation_follow_launcher(struct binary **binary, const struct target_options *options)
{
    CLEANUP(free_pointer) char *folder = realpath(binary_path(*binary), NULL);
    if (!folder || strncmp(split_name(folder), "python", strlen("python")) != 0)
        return true;
    elf_version(EV_CURRENT);
    CLEANUP(release_elf) Elf *elf = elf_begin(binary_descriptor(*binary), ELF_C_READ_MMAP, NULL);
    struct dependencies needs = read_dependencies(elf);
    if (!needs.libpython)
        return true;

    SCOPED_TEXT(path);
    const char *name = basename(needs.libpython);
    if (!find_in(needs.search_path, folder, name, &path) &&
        !find_in("$ORIGIN/../lib64:$ORIGIN/../lib:$ORIGIN", folder, name, &path))
        return fail(ERROR_NOT_FOUND,
                    "%s only starts %s, which is not in its installation; name that library",
                    binary_path(*binary), name);
    struct binary *library = binary_open(text_string(&path), options);
    if (!library)
        return false;
    binary_destroy(*binary);
    *binary = library;
    return true;
}

static bool find_module_folder(struct binary *interpreter, bool is_free_threaded, struct text *path)
{
    CLEANUP(free_pointer) char *folder = realpath(binary_path(interpreter), NULL);
    const char *version = folder ? strpbrk(split_name(folder), "23") : NULL;
    if (!version || version[1] != '.')
        return false;
    SCOPED_TEXT(name);
    text_printf(&name, "python%.*s%s/lib-dynload", 2 + (int)strspn(version + 2, "0123456789"),
                version, is_free_threaded ? "t" : "");
    return find_in("$ORIGIN:$ORIGIN/../lib64:$ORIGIN/../lib:$ORIGIN/..", folder, text_string(&name),
                   path);
}

/* Debian keeps both builds' modules in one folder, the debug ones as NAME.cpython-311d-ARCH.so. */
static bool suits_build(const char *name, bool is_debug)
{
    const char *tag = strstr(name, ".cpython-");
    if (!tag)
        return strstr(name, ".so") != NULL;
    tag += strlen(".cpython-");
    return (memchr(tag, 'd', strcspn(tag, "-.")) != NULL) == is_debug;
}

static bool add_module(struct catalog *structs, const struct catalog *own, const char *path,
                       const struct selection *selection, const struct target_options *options)
{
    struct binary *module = binary_open(path, options);
    const char *origin = NULL;
    CLEANUP(catalog_release)
    struct catalog *catalog = module ? cached_catalog_read(module, NULL, selection, &origin) : NULL;
    binary_destroy(module);
    return catalog ? catalog_copy_missing(structs, catalog, own)
                   : error_last()->code != ERROR_NO_MEMORY && error_last()->code != ERROR_CANCELLED;
}

/* Not alphasort(), whose order depends on the locale. */
static int compare_names(const struct dirent **one, const struct dirent **other)
{
    return strcmp((*one)->d_name, (*other)->d_name);
}

struct catalog *installation_module_structs(struct binary *interpreter, const struct catalog *own,
                                            const struct selection *selection,
                                            const struct target_options *options)
{
    struct catalog *structs = catalog_create();
    /* Objects/object.c defines these only under Py_GIL_DISABLED and Py_REF_DEBUG. */
    bool is_free_threaded = binary_exports(interpreter, "_Py_MergeZeroLocalRefcount");
    bool is_debug = binary_exports(interpreter, "_Py_NegativeRefcount");
    SCOPED_TEXT(path);
    if (!structs || !find_module_folder(interpreter, is_free_threaded, &path))
        return structs;

    struct dirent **files = NULL;
    int count = scandir(text_string(&path), &files, NULL, compare_names);
    size_t folder_length = path.length;
    bool is_read = true;
    for (int index = 0; index < count; index++) {
        text_truncate(&path, folder_length);
        text_printf(&path, "/%s", files[index]->d_name);
        if (is_read && suits_build(files[index]->d_name, is_debug))
            is_read = text_check(&path) && add_module(structs, own, path.bytes, selection, options);
        free(files[index]);
    }
    free(files);
    if (is_read)
        return structs;
    catalog_destroy(structs);
    return NULL;
}
