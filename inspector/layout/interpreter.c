#include "layout/interpreter.h"

#include <string.h>

static bool is_named_like_python(const struct module *module)
{
    const char *name = basename(module_path(module));
    return strncmp(name, "python", strlen("python")) == 0 ||
           strncmp(name, "libpython", strlen("libpython")) == 0;
}

static bool exports_interpreter(struct module *module)
{
    address_t address = 0;
    return module_find_export(module, INTERPRETER_EXPORT, &address);
}

/* Files named like Python's are tried first, so that the others need not be opened. */
static struct module *find_by_export(struct target *target, bool likely)
{
    for (size_t index = 0; index < target_module_count(target); index++) {
        struct module *module = target_module(target, index);
        if (is_named_like_python(module) == likely && exports_interpreter(module))
            return module;
    }
    return NULL;
}

struct module *interpreter_find(struct target *target)
{
    struct module *module = find_by_export(target, true);
    if (module || (module = find_by_export(target, false)))
        return module;

    /* A file that could not be opened may well be the interpreter, and its error says more. */
    size_t count = target_module_count(target);
    for (size_t index = count; index-- > 0;) {
        module = target_module(target, index);
        if ((index == 0 || is_named_like_python(module)) && !module_binary(module))
            return NULL;
    }
    address_t address = 0;
    if (module && module_find_symbol(module, INTERPRETER_EXPORT, &address))
        return module;
    error_set(ERROR_UNSUPPORTED, 0,
              "%s is not a Python process: neither %s nor its libraries hold CPython; "
              "if it is a launcher or a shell script, name the process that it started",
              target_describe(target)->name, module ? module_path(module) : "its executable");
    return NULL;
}
