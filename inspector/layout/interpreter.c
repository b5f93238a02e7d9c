/* Searches a target's modules for the one that exports CPython's API. */
#include "layout/interpreter.h"

#include "layout/linkage.h"

#include <string.h>

static bool is_named_like_python(const struct module *module)
{
    const char *name = basename(module_path(module));
    return strncmp(name, "python", strlen("python")) == 0 ||
           strncmp(name, "libpython", strlen("libpython")) == 0;
}

/* A file that cannot be opened may be the interpreter, so the first such error is kept. */
static struct module *find_by_export(struct target *target, bool likely, struct error *unopened)
{
    for (size_t index = 0; index < target_module_count(target); index++) {
        struct module *module = target_module(target, index);
        address_t address = 0;
        if (is_named_like_python(module) != likely)
            continue;
        if (module_find_export(module, INTERPRETER_EXPORT, &address))
            return module;
        if (error_last()->code != ERROR_NOT_FOUND && !unopened->code && (likely || index == 0))
            *unopened = *error_last();
    }
    return NULL;
}

/* A program with hidden exports still exports what its libraries use, but none uses this name. */
void interpreter_allow_hidden_exports(struct binary *binary)
{
    if (!binary_exports(binary, "Py_Finalize") || !binary_exports(binary, INTERPRETER_EXPORT))
        binary_use_symbol_table(binary);
}

struct module *interpreter_find(struct target *target)
{
    /* Files named like Python's are tried first, so that the others need not be opened. */
    struct error unopened = {0};
    struct module *module = find_by_export(target, true, &unopened);
    if (module || (module = find_by_export(target, false, &unopened))) {
        interpreter_allow_hidden_exports(module_binary(module));
        return module;
    }
    if (unopened.code) {
        error_restore(&unopened);
        return NULL;
    }

    /* A program that links libpython statically need not export it. */
    module = target_module_count(target) ? target_module(target, 0) : NULL;
    address_t address = 0;
    if (module && module_find_symbol(module, INTERPRETER_EXPORT, &address)) {
        interpreter_allow_hidden_exports(module_binary(module));
        return module;
    }
    struct binary *executable = module ? module_binary(module) : NULL;
    if (executable && linkage_libpython(executable)) {
        error_set(ERROR_NOT_FOUND, 0,
                  "the interpreter in %s has not started: the dynamic loader has yet to load %s; "
                  "try again after Py_Initialize()",
                  target_describe(target)->name, linkage_libpython(executable));
        return NULL;
    }
    error_set(ERROR_UNSUPPORTED, 0,
              "%s is not a Python process: neither %s nor its libraries hold CPython; "
              "if it is a launcher or a shell script, name the process that it started",
              target_describe(target)->name, module ? module_path(module) : "its executable");
    return NULL;
}
