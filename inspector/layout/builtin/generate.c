/* For `./dev layouts`: writes one reference build's entry of layouts.bin to stdout. */
#include "base/error.h"
#include "layout/builtin/format.h"
#include "layout/catalog_builder.h"
#include "layout/packed.h"
#include "layout/release.h"
#include "layout/survey.h"
#include "layout/table.h"

#include <libdeflate.h>
#include <stdio.h>

enum {
    BEST_COMPRESSION = 12
};

/* Each catalog must say of every struct in the table whether it has it. */
static bool read_build(struct survey *survey, const char *path)
{
    const struct saved_layout *saved = &survey->layout;
    struct layout layout = {0};
    if (!survey_open(survey, path, NULL, &(struct target_options){0}) ||
        !survey_read_usual(survey) || !survey_add_installation(survey))
        return false;
    if (!survey->binary || !saved->is_interpreter || !catalog_find(saved->structs, "PyTypeObject"))
        return fail(ERROR_NOT_FOUND, "%s is no interpreter with debug info of its types", path);
    for (size_t index = 0; index < catalog_entry_count(saved->structs); index++) {
        if (!catalog_add_entry(saved->module_structs, catalog_entry_at(saved->structs, index)->name,
                               NULL))
            return false;
    }
    return table_resolve(&layout, saved->structs, path) &&
           table_resolve(&layout, saved->module_structs, path);
}

static bool append_catalog(struct text *out, const struct catalog *catalog,
                           struct builtin_sizes *sizes)
{
    SCOPED_TEXT(packed);
    if (!catalog_pack(catalog, &packed))
        return false;
    size_t room = libdeflate_deflate_compress_bound(NULL, packed.length);
    CLEANUP(free_pointer) void *bytes = malloc(room);
    struct libdeflate_compressor *deflater = libdeflate_alloc_compressor(BEST_COMPRESSION);
    size_t size = 0;
    if (bytes && deflater)
        size = libdeflate_deflate_compress(deflater, packed.bytes, packed.length, bytes, room);
    libdeflate_free_compressor(deflater);
    if (!size)
        return fail_no_memory();
    *sizes = (struct builtin_sizes){(uint32_t)packed.length, (uint32_t)size};
    text_append_bytes(out, bytes, size);
    return text_check(out);
}

static bool generate(const char *version, const char *path)
{
    CLEANUP(survey_close) struct survey survey = {0};
    SCOPED_TEXT(catalogs);
    struct builtin_header header = {0};
    if (!release_parse(version, &header.version))
        return fail(ERROR_USAGE, "'%s' is no version; write 3.12.1", version);
    if (!read_build(&survey, path) ||
        !append_catalog(&catalogs, survey.layout.structs, &header.sizes[BUILTIN_INTERPRETER]) ||
        !append_catalog(&catalogs, survey.layout.module_structs, &header.sizes[BUILTIN_MODULES]))
        return false;
    header.machine = (uint16_t)binary_machine(survey.binary);
    header.flavour = (uint16_t)release_flavour(survey.binary);
    return (fwrite(&header, sizeof header, 1, stdout) &&
            fwrite(catalogs.bytes, catalogs.length, 1, stdout) && fflush(stdout) == 0) ||
           fail(ERROR_SYSTEM, "cannot write the layout: %m");
}

int main(int count, char **arguments)
{
    if (count == 3 ? generate(arguments[1], arguments[2])
                   : fail(ERROR_USAGE, "give VERSION and INTERPRETER"))
        return EXIT_SUCCESS;
    (void)fprintf(stderr, "generate-layout: %s\n", error_last()->message);
    return EXIT_FAILURE;
}
