/* Infers the minor version of CPython from strings in a binary, and gives its public structs. */
#include "layout/series.h"

#include "base/error.h"
#include "layout/builtin/builtin.h"
#include "layout/catalog.h"
#include "layout/release.h"

#include <ctype.h>
#include <string.h>

/* Python/dynload_shlib.c lists the suffixes of extensions; the first has this in it. */
#define NAME_TAG ".cpython-3"

enum {
    FINAL_RELEASE = 0x030000f0, /* 3.0.0, as sys.hexversion */
    DEBUG_ABI_IS_USUAL_SINCE = 8,
};

/* The first number that follows `prefix` in the text and is not `skipped`; or 0. */
static unsigned find_series(const char *text, size_t size, const char *prefix, unsigned skipped)
{
    const char *end = text + size;
    while ((text = memmem(text, (size_t)(end - text), prefix, strlen(prefix)))) {
        unsigned series = 0;
        text += strlen(prefix);
        for (int digits = 0; digits < 2 && text < end && isdigit((unsigned char)*text); digits++)
            series = 10 * series + (unsigned)(*text++ - '0');
        if (series && series != skipped)
            return series;
    }
    return 0;
}

static unsigned find_in_section(struct binary *binary, const char *name, const char *prefix,
                                unsigned skipped)
{
    CLEANUP(section_close) struct section section = {0};
    return binary_read_section(binary, name, &section)
               ? find_series((const char *)section.bytes, section.size, prefix, skipped)
               : 0;
}

unsigned series_of_interpreter(struct binary *interpreter)
{
    return find_in_section(interpreter, ".rodata", NAME_TAG, 0);
}

unsigned series_of_file_name(const char *path)
{
    const char *name = basename(path);
    return find_series(name, strlen(name), NAME_TAG, 0);
}

unsigned series_of_other_headers(struct binary *binary, unsigned expected)
{
    /* DWARF 5 moved the names of folders from .debug_line to .debug_line_str. */
    static const char *const sections[] = {".debug_line", ".debug_line_str"};
    struct binary *file = binary_debug_file(binary);
    unsigned series = 0;
    for (size_t index = 0; file && index < COUNT_OF(sections) && !series; index++)
        series = find_in_section(file, sections[index], "include/python3.", expected);
    return series;
}

/* Py_TRACE_REFS, which a debug build once implied, changes every object's header. */
static bool has_usual_abi(struct binary *interpreter, unsigned series)
{
    return !binary_defines(interpreter, "PyModule_Create2TraceRefs") &&
           (series >= DEBUG_ABI_IS_USUAL_SINCE || !(release_flavour(interpreter) & FLAVOUR_DEBUG));
}

static bool copy_public_structs(struct catalog *catalog, const struct catalog *reference)
{
    /* The structs of strings are left out, because their state gained a bit within 3.12. */
    static const char *const names[] = {
        "PyAsyncMethods",    "PyBufferProcs",   "PyByteArrayObject", "PyBytesObject",
        "PyCFunctionObject", "PyComplexObject", "PyDictObject",      "PyFloatObject",
        "PyGetSetDef",       "PyListObject",    "PyLongObject",      "PyMappingMethods",
        "PyMemberDef",       "PyMethodDef",     "PyNumberMethods",   "PyObject",
        "PySequenceMethods", "PyTupleObject",   "PyTypeObject",      "PyVarObject",
    };
    for (size_t index = 0; index < COUNT_OF(names); index++) {
        struct catalog_entry entry = {names[index], catalog_find(reference, names[index])};
        if (entry.declaration && !catalog_copy_entry(catalog, &entry))
            return false;
    }
    return catalog_add_entry(catalog, "_typeobject", catalog_find(catalog, "PyTypeObject"));
}

struct catalog *series_public_structs(struct binary *interpreter, unsigned series)
{
    /* From 3.11 the file also tells whether it is a beta, which no built-in layout serves. */
    uint32_t version = 0;
    if (!binary_read_export(interpreter, "Py_Version", &version, sizeof version))
        version = FINAL_RELEASE | series << 16;
    if (!series || !has_usual_abi(interpreter, series)) {
        error_set(ERROR_NOT_FOUND, 0, "no built-in layout is sure to fit it");
        return NULL;
    }
    struct builtin builtin;
    if (!builtin_choose(interpreter, version, &builtin))
        return NULL;
    CLEANUP(catalog_release)
    struct catalog *reference = builtin_read(&builtin, BUILTIN_INTERPRETER);
    struct catalog *catalog = reference ? catalog_create() : NULL;
    if (!catalog || copy_public_structs(catalog, reference))
        return catalog;
    catalog_destroy(catalog);
    return NULL;
}

bool has_pythons_prefix(const char *name)
{
    return strncmp(name + (name[0] == '_'), "Py", 2) == 0;
}

bool is_pythons_name(const char *name)
{
    /* Older headers refer to these by tag, so that an extension may lack their typedef names. */
    static const char *const tags[] = {"_typeobject", "_longobject", "_frame", "_is", "_ts"};
    for (size_t index = 0; index < COUNT_OF(tags); index++)
        if (strcmp(name, tags[index]) == 0)
            return true;
    return has_pythons_prefix(name);
}
