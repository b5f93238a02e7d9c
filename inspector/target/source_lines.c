/* Source lines for addresses, through libdw. */
#include "target/internal.h"
#include "target/shared_library.h"

#include <elfutils/libdw.h>
#include <setjmp.h>

#define FUNCTIONS(each)                                                                    \
    each(dwarf_begin) each(dwarf_end) each(dwarf_setalt) each(dwarf_new_oom_handler)       \
        each(dwarf_addrdie) each(dwarf_get_units) each(dwarf_haspc) each(dwarf_getsrc_die) \
            each(dwarf_linesrc) each(dwarf_lineno)
SHARED_LIBRARY(libdw, "libdw.so.1", "elfutils' libdw", FUNCTIONS)

struct line_table {
    Dwarf *dwarf; /* NULL if the module has none */
    Dwarf *shared;
};

/* Left to itself, libdw exits when memory runs out. */
static _Thread_local jmp_buf out_of_memory;

static __attribute__((noreturn)) void escape_from_libdw(void)
{
    longjmp(out_of_memory, 1);
}

static Dwarf *open_dwarf(const struct binary *file)
{
    Dwarf *dwarf = libdw.dwarf_begin(file->descriptor, DWARF_C_READ);
    if (dwarf)
        libdw.dwarf_new_oom_handler(dwarf, escape_from_libdw);
    return dwarf;
}

/* Unless it is handed the shared file, libdw opens whatever path the debug file names. */
static void open_table(struct line_table *table, struct module *module)
{
    struct binary *binary = module_binary(module);
    struct binary *file = binary ? binary_local_debug_file(binary) : NULL;
    struct binary *shared = NULL;
    if (!file || !binary_shared_debug_file(file, &shared) || !libdw_load() ||
        (shared && !(table->shared = open_dwarf(shared))))
        return;
    table->dwarf = open_dwarf(file);
    if (table->dwarf && table->shared)
        libdw.dwarf_setalt(table->dwarf, table->shared);
}

void line_table_destroy(struct line_table *table)
{
    if (table && table->dwarf)
        libdw.dwarf_end(table->dwarf);
    if (table && table->shared)
        libdw.dwarf_end(table->shared);
}

static bool find_unit(Dwarf *dwarf, uint64_t address, Dwarf_Die *unit)
{
    if (libdw.dwarf_addrdie(dwarf, address, unit))
        return true;
    /* Clang writes no index of addresses. */
    for (Dwarf_CU *at = NULL; libdw.dwarf_get_units(dwarf, at, &at, NULL, NULL, unit, NULL) == 0;)
        if (libdw.dwarf_haspc(unit, address) > 0)
            return true;
    return false;
}

static bool find_line(Dwarf *dwarf, uint64_t address, struct source_line *line)
{
    if (setjmp(out_of_memory))
        return false;
    Dwarf_Die unit;
    Dwarf_Line *row =
        find_unit(dwarf, address, &unit) ? libdw.dwarf_getsrc_die(&unit, address) : NULL;
    line->file = row ? libdw.dwarf_linesrc(row, NULL, NULL) : NULL;
    return line->file && libdw.dwarf_lineno(row, &line->line) == 0 && line->line > 0;
}

bool target_source_line_at(struct target *target, address_t address, struct source_line *line)
{
    LOCK_TARGET(target);
    struct module *module = target_module_at(target, address);
    if (module && !module->lines) {
        module->lines = arena_alloc(&target->arena, 1, sizeof *module->lines);
        if (!module->lines)
            return false;
        open_table(module->lines, module);
    }
    return (module && module->lines->dwarf &&
            find_line(module->lines->dwarf, address - module_bias(module), line)) ||
           fail_at(ERROR_NOT_FOUND, address, "no source line is known for " ADDRESS, address);
}
