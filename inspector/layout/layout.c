/* Loads a target's layout from the best source: a saved file, DWARF or the built-in set. */
#include "layout/layout.h"

#include "base/vector.h"
#include "layout/builtin/builtin.h"
#include "layout/cache.h"
#include "layout/catalog.h"
#include "layout/interpreter.h"
#include "layout/release.h"
#include "layout/relocation.h"
#include "layout/saved.h"
#include "layout/table.h"
#include "layout/upgrade.h"
#include "target/core/snapshot.h"

#include <pthread.h>
#include <string.h>

/* A catalog that was read from one module, kept so that it is read only once. */
struct loaded_catalog {
    const struct module *module; /* NULL for the built-in structs of all extension modules */
    enum selection_kind kind;
    const char *name;        /* of the one struct; "" for the table or a kind without names */
    struct catalog *catalog; /* NULL if the module has no debug info */
};

struct layout_catalogs {
    struct arena arena;
    struct selection table;
    struct target *target;
    VECTOR(struct loaded_catalog) loaded;
};

static struct loaded_catalog *find_loaded(const struct layout *layout, const struct module *module,
                                          enum selection_kind kind, const char *name)
{
    vector_for_each (entry, &layout->catalogs->loaded)
        if (entry->module == module && entry->kind == kind && strcmp(entry->name, name) == 0)
            return entry;
    return NULL;
}

/* Takes ownership of the catalog, also on failure. */
static bool keep_loaded(struct layout *layout, struct loaded_catalog entry)
{
    if (arena_keep(&layout->catalogs->arena, &entry.name) &&
        vector_push(&layout->catalogs->loaded, entry))
        return true;
    catalog_destroy(entry.catalog);
    return false;
}

static struct catalog *read_module(struct module *module, const char *debug_file,
                                   const struct selection *selection, const char **origin)
{
    struct binary *binary = module_binary(module);
    return binary ? cached_catalog_read(binary, debug_file, selection, origin) : NULL;
}

static bool use_builtin(struct layout *layout, enum builtin_part part, const char **origin)
{
    struct layout_catalogs *own = layout->catalogs;
    struct builtin builtin;
    SCOPED_TEXT(name);
    const struct module *module = part == BUILTIN_INTERPRETER ? layout->interpreter : NULL;
    if (find_loaded(layout, module, SELECT_NAMED, ""))
        return true;
    if (!release_version(own->target, layout->interpreter, &layout->version))
        return false;
    if (!builtin_choose(module_binary(layout->interpreter), layout->version, &builtin))
        return fail(ERROR_UNSUPPORTED, "%s has no debug info, and %s; " LAYOUT_REMEDY,
                    module_path(layout->interpreter), error_last()->message);
    builtin_append_name(&name, &builtin.header);
    layout->has_assumed_structs = true;
    struct catalog *catalog = builtin_read(&builtin, part);
    if (!catalog ||
        !keep_loaded(layout, (struct loaded_catalog){module, SELECT_NAMED, "", catalog}) ||
        !(*origin = text_keep(&name, &own->arena)))
        return false;
    return table_resolve(layout, catalog, *origin) ||
           fail(ERROR_UNSUPPORTED, "the built-in layouts are older than the table of fields; "
                                   "run `./dev layouts` in obhead's source, and build it again");
}

/* Which modules are part of the interpreter differs from build to build, so all are read now. */
static bool read_builtin(struct layout *layout)
{
    layout->source = LAYOUT_BUILT_IN;
    return use_builtin(layout, BUILTIN_INTERPRETER, &layout->origin) &&
           use_builtin(layout, BUILTIN_MODULES, &layout->origin);
}

static bool read_dwarf(struct layout *layout, const char *debug_file)
{
    if (!module_binary(layout->interpreter))
        return false;
    struct catalog *catalog =
        read_module(layout->interpreter, debug_file, &layout->catalogs->table, &layout->origin);
    if (!catalog)
        return !debug_file && error_last()->code == ERROR_NOT_FOUND && read_builtin(layout);
    if (!catalog_find(catalog, "PyObject") || !catalog_find(catalog, "PyTypeObject")) {
        catalog_destroy(catalog);
        return debug_file
                   ? fail(ERROR_NOT_FOUND, "%s has none of Python's types; leave out --debug-file",
                          debug_file)
                   : read_builtin(layout);
    }
    layout->source = LAYOUT_FROM_DWARF;
    return keep_loaded(layout,
                       (struct loaded_catalog){layout->interpreter, SELECT_NAMED, "", catalog}) &&
           table_resolve(layout, catalog, layout->origin);
}

/* The structs stay as they are if no built-in layout serves this build. */
static bool upgrade_saved_structs(struct layout *layout, struct catalog **structs)
{
    struct builtin builtin;
    if (!release_version(layout->catalogs->target, layout->interpreter, &layout->version) ||
        !builtin_choose(module_binary(layout->interpreter), layout->version, &builtin))
        return error_last()->code != ERROR_NO_MEMORY;
    CLEANUP(catalog_release)
    struct catalog *reference = builtin_read(&builtin, BUILTIN_INTERPRETER);
    CLEANUP(catalog_release) struct catalog *modules = builtin_read(&builtin, BUILTIN_MODULES);
    struct catalog *completed =
        reference && modules && catalog_copy_missing(reference, modules, NULL)
            ? catalog_upgrade(*structs, reference)
            : NULL;
    if (!completed)
        return false;
    catalog_destroy(*structs);
    *structs = completed;
    return true;
}

/* The layout takes ownership of the structs. */
static bool use_saved(struct layout *layout, struct saved_layout *saved, const char *origin)
{
    if (!saved->is_interpreter)
        return fail(ERROR_USAGE,
                    "%s is not the layout of an interpreter; save one with obhead layout %s "
                    "--save FILE",
                    origin, module_path(layout->interpreter));
    /* A layout that was saved for a few named structs has no structs of modules. */
    bool is_whole = saved->module_structs != NULL;
    if (is_whole &&
        (!module_binary(layout->interpreter) ||
         !catalog_copy_missing(saved->structs, saved->module_structs, NULL) ||
         (!table_is_recorded(saved->structs) && !upgrade_saved_structs(layout, &saved->structs))))
        return false;
    struct catalog *catalog = saved->structs;
    saved->structs = NULL;
    layout->source = LAYOUT_FROM_FILE;
    layout->has_assumed_structs = true;
    layout->origin = arena_copy(&layout->catalogs->arena, origin, strlen(origin));
    return keep_loaded(layout,
                       (struct loaded_catalog){layout->interpreter, SELECT_NAMED, "", catalog}) &&
           layout->origin &&
           (is_whole ? table_resolve_recorded : table_resolve)(layout, catalog, origin) &&
           ((layout->object.shape.size && layout->type.shape.size) ||
            fail(ERROR_USAGE, "%s has none of Python's types; leave out --layout", origin));
}

static bool read_file(struct layout *layout, const char *path)
{
    CLEANUP(saved_layout_free) struct saved_layout saved = {0};
    struct binary *binary = module_binary(layout->interpreter);
    if (!binary || !saved_layout_read(&saved, path))
        return false;
    struct fingerprint build = fingerprint_of(binary);
    if (fingerprints_conflict(&saved.build, &build))
        return fail(ERROR_USAGE,
                    "%s was saved from another build than %s; save the layout from an unstripped "
                    "copy of this one, or from its debug file",
                    path, module_path(layout->interpreter));
    return use_saved(layout, &saved, path);
}

static bool read_first_source(struct layout *layout, struct target *target,
                              const struct layout_options *options)
{
    if (options->layout_file)
        return read_file(layout, options->layout_file);
    size_t size = 0;
    const char *carried = options->debug_file ? NULL : target_attachment(target, &size);
    if (!carried || !size)
        return read_dwarf(layout, options->debug_file);
    CLEANUP(saved_layout_free) struct saved_layout saved = {0};
    const char *name = target_describe(target)->name;
    return saved_layout_parse(&saved, carried, size, name) && use_saved(layout, &saved, name);
}

static bool load(struct layout *layout, struct target *target, const struct layout_options *options)
{
    struct layout_catalogs *own = layout->catalogs = allocate_zeroed(sizeof *own);
    if (!own)
        return false;
    own->target = target;
    return (layout->interpreter = interpreter_find(target)) &&
           table_selection(&own->arena, &own->table) && read_first_source(layout, target, options);
}

struct layout *layout_create(struct target *target, const struct layout_options *options)
{
    struct layout *layout = allocate_zeroed(sizeof *layout);
    if (layout && load(layout, target, options ? options : &(struct layout_options){0}))
        return layout;
    layout_destroy(layout);
    return NULL;
}

void layout_destroy(struct layout *layout)
{
    if (layout && layout->catalogs) {
        vector_for_each (entry, &layout->catalogs->loaded)
            catalog_destroy(entry->catalog);
        vector_free(&layout->catalogs->loaded);
        assumption_destroy(layout->assumption);
        arena_free(&layout->catalogs->arena);
        free(layout->catalogs);
    }
    free(layout);
}

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

void layout_lock(void)
{
    pthread_mutex_lock(&lock);
}

void layout_unlock(void)
{
    pthread_mutex_unlock(&lock);
}

bool layout_extend(struct layout *layout, struct module *module)
{
    if (find_loaded(layout, module, SELECT_NAMED, ""))
        return true;
    const char *origin = NULL;
    struct catalog *catalog = read_module(module, NULL, &layout->catalogs->table, &origin);
    if (!catalog &&
        (error_last()->code == ERROR_NO_MEMORY || error_last()->code == ERROR_CANCELLED))
        return false;
    if (!keep_loaded(layout, (struct loaded_catalog){module, SELECT_NAMED, "", catalog}))
        return false;
    if (catalog)
        return table_resolve(layout, catalog, origin);
    return use_builtin(layout, BUILTIN_MODULES, &origin) || error_last()->code != ERROR_NO_MEMORY;
}

static const struct catalog *read_once(struct layout *layout, struct module *module,
                                       const struct selection *selection, const char *name)
{
    const struct loaded_catalog *known = find_loaded(layout, module, selection->kind, name);
    if (known && known->catalog)
        return known->catalog;
    const char *origin = NULL;
    struct catalog *catalog = read_module(module, NULL, selection, &origin);
    return catalog && keep_loaded(layout,
                                  (struct loaded_catalog){module, selection->kind, name, catalog})
               ? catalog
               : NULL;
}

const struct c_struct *layout_find_struct(struct layout *layout, struct module *module,
                                          const char *name)
{
    struct selection selection = {.kind = SELECT_NAMED, .spellings = &name, .count = 1};
    const struct catalog *catalog = read_once(layout, module, &selection, name);
    const struct c_struct *declaration = catalog ? catalog_find(catalog, name) : NULL;
    if (catalog && !declaration)
        error_set(ERROR_NOT_FOUND, 0, "%s defines no struct '%s'; give its tag or typedef name",
                  module_path(module), name);
    return declaration;
}

const struct catalog *layout_object_structs(struct layout *layout, struct module *module)
{
    return read_once(layout, module, &(struct selection){.kind = SELECT_OBJECTS}, "");
}

bool layout_extend_all(struct layout *layout, struct target *target)
{
    for (size_t index = 0; index < target_module_count(target); index++) {
        struct module *module = target_module(target, index);
        if (strstr(module_path(module), "/lib-dynload/") && !layout_extend(layout, module))
            return false;
    }
    return true;
}

bool layout_serialize(struct layout *layout, struct target *target, struct text *out)
{
    if (!layout_extend_all(layout, target))
        return false;
    CLEANUP(catalog_release) struct catalog *module_structs = catalog_create();
    struct saved_layout saved = {
        .structs = find_loaded(layout, layout->interpreter, SELECT_NAMED, "")->catalog,
        .module_structs = module_structs,
        .is_interpreter = true,
    };
    if (!module_structs)
        return false;
    vector_for_each (entry, &layout->catalogs->loaded)
        if (entry->catalog && entry->kind == SELECT_NAMED && !entry->name[0] &&
            !catalog_copy_missing(module_structs, entry->catalog, saved.structs))
            return false;
    return saved_layout_format(&saved, out);
}
