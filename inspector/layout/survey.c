#include "layout/survey.h"

#include "base/nearest.h"
#include "layout/cache.h"
#include "layout/installation.h"
#include "layout/interpreter.h"
#include "layout/series.h"
#include "layout/table.h"

#include <elf.h>
#include <fcntl.h>
#include <string.h>

bool survey_is_binary(const char *path)
{
    /* pread() takes nothing from a pipe, which may carry a saved layout. */
    CLEANUP(close_descriptor) int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    char magic[SELFMAG];
    return descriptor >= 0 && pread(descriptor, magic, SELFMAG, 0) == SELFMAG &&
           memcmp(magic, ELFMAG, SELFMAG) == 0;
}

#define REMEDY DEBUG_INFO_REMEDY ", or name its debug file or a saved layout in its place"

static bool use_public_structs(struct survey *survey)
{
    catalog_destroy(survey->layout.structs);
    survey->layout.structs = series_public_structs(survey->binary, survey->layout.series);
    survey->is_stripped = true;
    return survey->layout.structs || (error_last()->code == ERROR_NOT_FOUND &&
                                      fail(ERROR_NOT_FOUND, "%s has no debug info, and %s; " REMEDY,
                                           survey->path, error_last()->message));
}

/* Some builds have debug info for a library that is linked in, and none for Python itself. */
static bool lacks_pythons_types(const struct catalog *catalog)
{
    return catalog ? catalog_entry_named(catalog, "PyObject") && !catalog_find(catalog, "PyObject")
                   : error_last()->code == ERROR_NOT_FOUND;
}

static bool read_selection(struct survey *survey, const struct selection *selection)
{
    if (!survey->binary || survey->is_stripped)
        return true;
    const char *origin = NULL;
    catalog_destroy(survey->layout.structs);
    survey->layout.structs =
        cached_catalog_read(survey->binary, survey->debug_file, selection, &origin);
    survey->layout.is_exhaustive = selection->kind == SELECT_ALL && !selection->count;
    if (survey->debug_file || !lacks_pythons_types(survey->layout.structs))
        return survey->layout.structs != NULL;
    if (survey->layout.is_interpreter)
        return use_public_structs(survey);
    return survey->layout.structs ||
           fail(ERROR_NOT_FOUND, "%s; build it with -g, or give --debug-file FILE",
                error_last()->message);
}

bool survey_read_named(struct survey *survey, const char *const *names, size_t count)
{
    return read_selection(survey, &(struct selection){SELECT_NAMED, names, count, NULL});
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

static bool check_unambiguous(const struct survey *survey, const char *name)
{
    const struct catalog *catalog = survey->layout.structs;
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
                survey->path, name, name, first_named_member(first), first->size,
                text_string(&others));
}

bool survey_read_chosen(struct survey *survey, const struct_names *names)
{
    CLEANUP(vector_free) struct_names doubtful = {0};
    vector_for_each (name, names)
        if (survey->binary && !is_pythons_name(*name) && !strpbrk(*name, "{-") &&
            !vector_push(&doubtful, *name))
            return false;
    if (doubtful.count && !read_selection(survey, &(struct selection){SELECT_ALL, doubtful.items,
                                                                      doubtful.count, NULL}))
        return false;
    size_t found = 0;
    vector_for_each (name, &doubtful) {
        if (!check_unambiguous(survey, *name))
            return false;
        found += catalog_find(survey->layout.structs, *name) != NULL;
    }
    return found == names->count || survey_read_named(survey, names->items, names->count);
}

bool survey_read_usual(struct survey *survey)
{
    CLEANUP(arena_free) struct arena arena = {0};
    struct selection table;
    return survey->layout.is_interpreter
               ? table_selection(&arena, &table) && read_selection(survey, &table)
               : read_selection(survey, &(struct selection){.kind = SELECT_ALL});
}

/* A debug file exports nothing, but has a struct that only Objects/descrobject.c defines. */
static bool recognise_interpreter(struct survey *survey)
{
    static const char *const private_struct = "propertyobject";
    if (binary_is_program(survey->binary))
        interpreter_allow_hidden_exports(survey->binary);
    survey->layout.is_interpreter = binary_defines(survey->binary, INTERPRETER_EXPORT);
    if (survey->layout.is_interpreter) {
        survey->layout.series = series_of_interpreter(survey->binary);
        return true;
    }
    if (!survey_read_named(survey, &private_struct, 1))
        return false;
    survey->layout.is_interpreter = catalog_find(survey->layout.structs, private_struct) != NULL;
    return true;
}

bool survey_open(struct survey *survey, const char *path, const char *debug_file,
                 const struct target_options *options)
{
    *survey = (struct survey){.path = path, .options = *options, .debug_file = debug_file};
    if (!survey_is_binary(path))
        return saved_layout_read(&survey->layout, path);
    return (survey->binary = binary_open(path, options)) &&
           installation_follow_launcher(&survey->binary, options) && recognise_interpreter(survey);
}

void survey_close(struct survey *survey)
{
    saved_layout_free(&survey->layout);
    binary_destroy(survey->binary);
}

bool survey_add_installation(struct survey *survey)
{
    struct saved_layout *layout = &survey->layout;
    if (!survey->binary || !layout->is_interpreter)
        return true;
    CLEANUP(arena_free) struct arena arena = {0};
    struct selection table;
    layout->build = fingerprint_of(survey->binary);
    return table_selection(&arena, &table) &&
           (layout->module_structs = installation_module_structs(survey->binary, layout->structs,
                                                                 &table, &survey->options));
}

bool survey_require_debug_info(const struct survey *survey, const char *need)
{
    return !survey->is_stripped ||
           fail(ERROR_NOT_FOUND,
                "%s has no debug info, so only Python's public structs are known, which is too "
                "little for %s; " REMEDY,
                survey->path, need);
}

bool survey_require(struct survey *survey, const char *name)
{
    if (catalog_find(survey->layout.structs, name))
        return true;
    struct nearest nearest = {.wanted = name};
    if (!survey_read_usual(survey) || !survey_require_debug_info(survey, name))
        return false;
    for (size_t index = 0; index < catalog_entry_count(survey->layout.structs); index++) {
        const struct catalog_entry *entry = catalog_entry_at(survey->layout.structs, index);
        if (entry->declaration)
            nearest_offer(&nearest, entry->name);
    }
    if (nearest.name[0])
        return fail(ERROR_NOT_FOUND, "%s has no struct '%s'; did you mean %s?", survey->path, name,
                    nearest.name);
    return fail(ERROR_NOT_FOUND, "%s has no struct '%s'; give the tag or typedef name of one %s",
                survey->path, name,
                survey->binary ? "that its code uses, since compilers leave out the rest"
                               : "that was saved");
}
