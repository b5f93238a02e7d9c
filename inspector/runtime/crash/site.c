#include "runtime/crash/site.h"

#include "target/call_site.h"
#include "target/modules/module.h"

#include <string.h>

const char *code_name(struct target *target, address_t address)
{
    struct symbol symbol;
    return target_symbol_at(target, address, &symbol) && symbol.name ? symbol.name : "";
}

bool code_is_in(struct target *target, address_t address, const char *const *prefixes)
{
    const struct module *module = target_module_at(target, address);
    for (; module && *prefixes; prefixes++) {
        if (strncmp(basename(module_path(module)), *prefixes, strlen(*prefixes)) == 0)
            return true;
    }
    return false;
}

bool code_is_runtimes(struct target *target, address_t address)
{
    static const char *const libraries[] = {"libc.so",  "libc-2.",   "libpthread",
                                            "ld-musl",  "libstdc++", "libc++",
                                            "libgcc_s", "libunwind", NULL};
    return code_is_in(target, address, libraries);
}

bool site_is_interpreters(const struct crash_site *site, size_t frame)
{
    return target_module_at(site->python->target, site->frames[frame].call_site) ==
           site->python->layout->interpreter;
}

const char *site_function(const struct crash_site *site, size_t frame)
{
    struct target *target = site->python->target;
    const char *name = code_name(target, site->frames[frame].call_site);
    return *name || frame + 1 == site->count
               ? name
               : code_name(target, call_site_callee(target, site->frames[frame + 1].pc));
}

size_t site_find_function(const struct crash_site *site, size_t most, const char *name)
{
    for (size_t i = 0; i < min_u64(most, site->count); i++) {
        const char *found = site_function(site, i);
        /* The compiler may have split the function, and named a part NAME.cold. */
        if (strncmp(found, name, strlen(name)) == 0 && strchr(".", found[strlen(name)]))
            return i;
    }
    return SIZE_MAX;
}

size_t site_skip_runtime(const struct crash_site *site)
{
    size_t frame = 0;
    while (frame < site->count &&
           code_is_runtimes(site->python->target, site->frames[frame].call_site))
        frame++;
    return frame;
}
