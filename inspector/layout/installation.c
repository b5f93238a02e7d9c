/* Finds the libpython and the standard extension modules that belong to an interpreter. */
#include "layout/installation.h"

#include "layout/cache.h"
#include "layout/catalog.h"
#include "layout/linkage.h"
#include "layout/release.h"

#include <dirent.h>
#include <string.h>

bool installation_follow_launcher(struct binary **binary, const struct target_options *options)
{
    CLEANUP(free_pointer) char *real_path = realpath(binary_path(*binary), NULL);
    const char *name = linkage_libpython(*binary);
    if (!name || !real_path || strncmp(basename(real_path), "python", strlen("python")) != 0)
        return true;

    SCOPED_TEXT(path);
    if (!linkage_search(*binary, linkage_run_path(*binary), name, &path) &&
        !linkage_search(*binary, "$ORIGIN/../lib64:$ORIGIN/../lib:$ORIGIN", name, &path))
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
    CLEANUP(free_pointer) char *real_path = realpath(binary_path(interpreter), NULL);
    const char *version = real_path ? strpbrk(basename(real_path), "23") : NULL;
    if (!version || version[1] != '.')
        return false;
    SCOPED_TEXT(name);
    text_printf(&name, "python%.*s%s/lib-dynload", 2 + (int)strspn(version + 2, "0123456789"),
                version, is_free_threaded ? "t" : "");
    return linkage_search(interpreter, "$ORIGIN:$ORIGIN/../lib64:$ORIGIN/../lib:$ORIGIN/..",
                          text_string(&name), path);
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
    unsigned flavour = release_flavour(interpreter);
    SCOPED_TEXT(path);
    if (!structs || !find_module_folder(interpreter, flavour & FLAVOUR_FREE_THREADED, &path))
        return structs;

    struct dirent **files = NULL;
    int count = scandir(text_string(&path), &files, NULL, compare_names);
    size_t folder_length = path.length;
    bool is_read = true;
    for (int index = 0; index < count; index++) {
        text_truncate(&path, folder_length);
        text_printf(&path, "/%s", files[index]->d_name);
        if (is_read && suits_build(files[index]->d_name, flavour & FLAVOUR_DEBUG))
            is_read = text_check(&path) && add_module(structs, own, path.bytes, selection, options);
        free(files[index]);
    }
    free(files);
    if (is_read)
        return structs;
    catalog_destroy(structs);
    return NULL;
}
