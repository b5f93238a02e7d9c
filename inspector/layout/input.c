/* Opens the input files of `obhead layout`, and reads the requested structs from them. */
#include "layout/input.h"

#include "base/nearest.h"
#include "layout/cache.h"
#include "layout/installation.h"
#include "layout/interpreter.h"
#include "layout/layout.h"
#include "layout/series.h"
#include "layout/table.h"

#include <elf.h>
#include <fcntl.h>
#include <string.h>

bool layout_input_is_binary(const char *path)
{
    /* pread() takes nothing from a pipe, which may carry a saved layout. */
    CLEANUP(close_descriptor) int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    char magic[SELFMAG];
    return descriptor >= 0 && pread(descriptor, magic, SELFMAG, 0) == SELFMAG &&
           memcmp(magic, ELFMAG, SELFMAG) == 0;
}

#define REMEDY DEBUG_INFO_REMEDY ", or name its debug file or a saved layout in its place"

static bool use_public_structs(struct layout_input *input)
{
    catalog_destroy(input->layout.structs);
    input->layout.structs = series_public_structs(input->binary, input->layout.series);
    input->is_stripped = true;
    return input->layout.structs || (error_last()->code == ERROR_NOT_FOUND &&
                                     fail(ERROR_NOT_FOUND, "%s has no debug info, and %s; " REMEDY,
                                          input->path, error_last()->message));
}

/* Some builds have debug info for a library that is linked in, and none for Python itself. */
static bool lacks_pythons_types(const struct catalog *catalog)
{
    return catalog ? catalog_entry_named(catalog, "PyObject") && !catalog_find(catalog, "PyObject")
                   : error_last()->code == ERROR_NOT_FOUND;
}

static bool read_selection(struct layout_input *input, const struct selection *selection)
{
    if (!input->binary || input->is_stripped)
        return true;
    const char *origin = NULL;
    catalog_destroy(input->layout.structs);
    input->layout.structs =
        cached_catalog_read(input->binary, input->debug_file, selection, &origin);
    input->layout.is_exhaustive = selection->kind == SELECT_ALL && !selection->count;
    if (input->debug_file || !lacks_pythons_types(input->layout.structs))
        return input->layout.structs != NULL;
    if (input->layout.is_interpreter)
        return use_public_structs(input);
    return input->layout.structs ||
           fail(ERROR_NOT_FOUND, "%s; build it with -g, or give --debug-file FILE",
                error_last()->message);
}

bool layout_input_read_named(struct layout_input *input, const char *const *names, size_t count)
{
    return read_selection(input, &(struct selection){SELECT_NAMED, names, count, NULL});
}

static const char *first_named_member(const struct c_struct *declaration)
{
    for (size_t index = 0; index < declaration->member_count; index++) {
        const struct c_member *member = &declaration->members[index];
        if (member->name[0] || member->nested)
            return member->name[0] ? member->name : first_named_member(member->nested);
    }
    return "";
}

static bool check_unambiguous(const struct layout_input *input, const char *name)
{
    const struct catalog *catalog = input->layout.structs;
    const struct c_struct *first = catalog_find(catalog, name);
    size_t length = strlen(name);
    SCOPED_TEXT(others);
    for (size_t index = 0; first && index < catalog_entry_count(catalog); index++) {
        const struct catalog_entry *entry = catalog_entry_at(catalog, index);
        if (entry->declaration && strncmp(entry->name, name, length) == 0 &&
            entry->name[length] == '{')
            text_printf(&others, ", '%s' (%u bytes)", entry->name, entry->declaration->size);
    }
    return !others.length ||
           fail(ERROR_USAGE, "%s has several structs called %s; name one of '%s{%s}' (%u bytes)%s",
                input->path, name, name, first_named_member(first), first->size,
                text_string(&others));
}

bool layout_input_read_chosen(struct layout_input *input, const struct_names *names)
{
    CLEANUP(vector_free) struct_names doubtful = {0};
    vector_for_each (name, names)
        if (input->binary && !is_pythons_name(*name) && !strpbrk(*name, "{-") &&
            !vector_push(&doubtful, *name))
            return false;
    if (doubtful.count && !read_selection(input, &(struct selection){SELECT_ALL, doubtful.items,
                                                                     doubtful.count, NULL}))
        return false;
    size_t found = 0;
    vector_for_each (name, &doubtful) {
        if (!check_unambiguous(input, *name))
            return false;
        found += catalog_find(input->layout.structs, *name) != NULL;
    }
    return found == names->count || layout_input_read_named(input, names->items, names->count);
}

bool layout_input_read_default(struct layout_input *input)
{
    CLEANUP(arena_free) struct arena arena = {0};
    struct selection table;
    return input->layout.is_interpreter
               ? table_selection(&arena, &table) && read_selection(input, &table)
               : read_selection(input, &(struct selection){.kind = SELECT_ALL});
}

/* A debug file exports nothing, but has a struct that only Objects/descrobject.c defines. */
static bool recognise_interpreter(struct layout_input *input)
{
    static const char *const private_struct = "propertyobject";
    if (binary_is_program(input->binary))
        interpreter_allow_hidden_exports(input->binary);
    input->layout.is_interpreter = binary_defines(input->binary, INTERPRETER_EXPORT);
    if (input->layout.is_interpreter) {
        input->layout.series = series_of_interpreter(input->binary);
        return true;
    }
    if (!layout_input_read_named(input, &private_struct, 1))
        return false;
    input->layout.is_interpreter = catalog_find(input->layout.structs, private_struct) != NULL;
    return true;
}

bool layout_input_open(struct layout_input *input, const char *path, const char *debug_file,
                       const struct target_options *options)
{
    *input = (struct layout_input){.path = path, .options = *options, .debug_file = debug_file};
    if (!layout_input_is_binary(path))
        return saved_layout_read(&input->layout, path);
    return (input->binary = binary_open(path, options)) &&
           installation_follow_launcher(&input->binary, options) && recognise_interpreter(input);
}

void layout_input_close(struct layout_input *input)
{
    saved_layout_free(&input->layout);
    binary_destroy(input->binary);
}

bool layout_input_add_installation(struct layout_input *input)
{
    struct saved_layout *layout = &input->layout;
    if (!input->binary || !layout->is_interpreter)
        return true;
    CLEANUP(arena_free) struct arena arena = {0};
    struct selection table;
    layout->build = fingerprint_of(input->binary);
    return table_selection(&arena, &table) &&
           (layout->module_structs = installation_module_structs(input->binary, layout->structs,
                                                                 &table, &input->options));
}

bool layout_input_require_debug_info(const struct layout_input *input, const char *need)
{
    return !input->is_stripped ||
           fail(ERROR_NOT_FOUND,
                "%s has no debug info, so only Python's public structs are known, which is too "
                "little for %s; " REMEDY,
                input->path, need);
}

bool layout_input_require(struct layout_input *input, const char *name)
{
    if (catalog_find(input->layout.structs, name))
        return true;
    struct nearest nearest = {.wanted = name};
    if (!layout_input_read_default(input) || !layout_input_require_debug_info(input, name))
        return false;
    for (size_t index = 0; index < catalog_entry_count(input->layout.structs); index++) {
        const struct catalog_entry *entry = catalog_entry_at(input->layout.structs, index);
        if (entry->declaration)
            nearest_offer(&nearest, entry->name);
    }
    if (nearest.name[0])
        return fail(ERROR_NOT_FOUND, "%s has no struct '%s'; did you mean %s?", input->path, name,
                    nearest.name);
    return fail(ERROR_NOT_FOUND, "%s has no struct '%s'; give the tag or typedef name of one %s",
                input->path, name,
                input->binary ? "that its code uses, since compilers leave out the rest"
                              : "that was saved");
}
