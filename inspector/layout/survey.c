#include "layout/survey.h"

#include "base/nearest.h"
#include "layout/cache.h"
#include "layout/installation.h"
#include "layout/interpreter.h"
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

static bool read_selection(struct survey *survey, const struct selection *selection)
{
    if (!survey->binary)
        return true;
    const char *origin = NULL;
    catalog_destroy(survey->layout.structs);
    survey->layout.structs =
        cached_catalog_read(survey->binary, survey->debug_file, selection, &origin);
    survey->layout.is_exhaustive = selection->kind == SELECT_ALL;
    return survey->layout.structs != NULL;
}

bool survey_read_named(struct survey *survey, const char *const *names, size_t count)
{
    return read_selection(survey, &(struct selection){SELECT_NAMED, names, count, NULL});
}

bool survey_read_all(struct survey *survey)
{
    return read_selection(survey, &(struct selection){.kind = SELECT_ALL});
}

bool survey_read_usual(struct survey *survey)
{
    CLEANUP(arena_free) struct arena arena = {0};
    struct selection table;
    return survey->layout.is_interpreter
               ? table_selection(&arena, &table) && read_selection(survey, &table)
               : survey_read_all(survey);
}

/* A debug file exports nothing, but has a struct that only Objects/descrobject.c defines. */
static bool recognise_interpreter(struct survey *survey)
{
    static const char *const private_struct = "propertyobject";
    survey->layout.is_interpreter = binary_exports(survey->binary, INTERPRETER_EXPORT);
    if (survey->layout.is_interpreter)
        return true;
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

bool survey_require(struct survey *survey, const char *name)
{
    if (catalog_find(survey->layout.structs, name))
        return true;
    struct nearest nearest = {.wanted = name};
    if (!survey_read_usual(survey))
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
