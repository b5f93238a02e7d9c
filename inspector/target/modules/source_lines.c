/* What DWARF says of the code at an address, through libdw. */
#include "base/address_map.h"
#include "target/internal.h"
#include "target/shared_library.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <setjmp.h>
#include <string.h>

SHARED_LIBRARY(libdw, "libdw.so.1", "elfutils' libdw", LIBDW_FUNCTIONS)

struct line_table {
    Dwarf *dwarf; /* NULL if the module has none */
    Dwarf *shared;
    struct address_map indexed_units; /* by offset */
    struct address_map functions;     /* each Dwarf_Die of those units, by where its code starts */
    struct arena arena;
};

/* Left to itself, libdw exits when memory runs out. */
static _Thread_local jmp_buf out_of_memory;

static __attribute__((noreturn)) void escape_from_libdw(void)
{
    (void)fail_no_memory();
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
    if (!table)
        return;
    if (table->dwarf)
        libdw.dwarf_end(table->dwarf);
    if (table->shared)
        libdw.dwarf_end(table->shared);
    address_map_free(&table->indexed_units);
    address_map_free(&table->functions);
    arena_free(&table->arena);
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

/* That of the module which holds the address, if it has DWARF; and the address as that has it. */
static struct line_table *table_at(struct target *target, address_t address, uint64_t *linked)
{
    struct module *module = target_module_at(target, address);
    if (!module || !shared_library_check_room())
        return NULL;
    if (!module->lines) {
        module->lines = arena_alloc(&target->arena, 1, sizeof *module->lines);
        if (!module->lines)
            return NULL;
        open_table(module->lines, module);
    }
    *linked = address - module_bias(module);
    return module->lines->dwarf ? module->lines : NULL;
}

static bool fail_no_line(address_t address)
{
    return fail_at(ERROR_NOT_FOUND, address, "no source line is known for " ADDRESS, address);
}

bool target_source_line_at(struct target *target, address_t address, struct source_line *line)
{
    LOCK_TARGET(target);
    uint64_t linked = 0;
    const struct line_table *table = table_at(target, address, &linked);
    return (table && find_line(table->dwarf, linked, line)) || fail_no_line(address);
}

/* Under the start of each of its pieces, since DWARF need not say which is the entry. */
static int index_function(Dwarf_Die *function, void *context)
{
    struct line_table *table = context;
    Dwarf_Addr base = 0;
    Dwarf_Addr start = 0;
    Dwarf_Addr end = 0;
    for (ptrdiff_t at = 0; (at = libdw.dwarf_ranges(function, at, &base, &start, &end)) > 0;) {
        Dwarf_Die *kept = arena_copy(&table->arena, function, sizeof *function);
        if (!kept || !address_map_put(&table->functions, start, kept))
            return DWARF_CB_ABORT;
    }
    return DWARF_CB_OK;
}

static Dwarf_Die *find_function(struct line_table *table, uint64_t address)
{
    Dwarf_Die unit;
    if (find_unit(table->dwarf, address, &unit) &&
        !address_map_get(&table->indexed_units, libdw.dwarf_dieoffset(&unit)) &&
        address_map_put(&table->indexed_units, libdw.dwarf_dieoffset(&unit), table))
        libdw.dwarf_getfuncs(&unit, index_function, table, 0);
    return address_map_get(&table->functions, address);
}

/* Not from the rows: those at its first byte may be of inlined code, or of the function before. */
static bool find_declaration(struct line_table *table, uint64_t address, const char *symbol,
                             struct source_line *line)
{
    if (setjmp(out_of_memory))
        return false;
    Dwarf_Die *function = find_function(table, address);
    const char *name = function ? libdw.dwarf_diename(function) : NULL;
    return name && strstr(symbol, name) && (line->file = libdw.dwarf_decl_file(function)) &&
           libdw.dwarf_decl_line(function, &line->line) == 0;
}

bool target_function_line(struct target *target, address_t function, const char *symbol,
                          struct source_line *line)
{
    LOCK_TARGET(target);
    uint64_t linked = 0;
    struct line_table *table = table_at(target, function, &linked);
    return (table && find_declaration(table, linked, symbol, line)) || fail_no_line(function);
}

/* Replaces the entry by the one that its attribute refers to. */
static bool follow(Dwarf_Die *entry, unsigned name)
{
    Dwarf_Attribute attribute;
    return libdw.dwarf_attr_integrate(entry, name, &attribute) &&
           libdw.dwarf_formref_die(&attribute, entry);
}

static bool follow_type(Dwarf_Die *entry)
{
    return follow(entry, DW_AT_type) &&
           (libdw.dwarf_tag(entry) != DW_TAG_const_type || follow(entry, DW_AT_type));
}

static const char *pointee_name(Dwarf_Die entry)
{
    int tag = libdw.dwarf_tag(&entry);
    bool is_pointer = (tag == DW_TAG_formal_parameter || tag == DW_TAG_variable) &&
                      follow_type(&entry) && libdw.dwarf_tag(&entry) == DW_TAG_pointer_type;
    return is_pointer && follow_type(&entry) ? libdw.dwarf_diename(&entry) : NULL;
}

static void list_pointees(struct line_table *table, uint64_t address, struct pointees *pointees)
{
    if (setjmp(out_of_memory))
        return;
    const Dwarf_Die *found = find_function(table, address);
    if (!found)
        return;
    Dwarf_Die function = *found;
    Dwarf_Die child;
    /* The function as it was written also has the variables that were optimised away. */
    follow(&function, DW_AT_abstract_origin);
    for (int end = libdw.dwarf_child(&function, &child);
         !end && pointees->count < COUNT_OF(pointees->names);
         end = libdw.dwarf_siblingof(&child, &child)) {
        const char *name = pointee_name(child);
        if (name)
            pointees->names[pointees->count++] = name;
    }
}

void target_function_pointees(struct target *target, address_t function, struct pointees *pointees)
{
    LOCK_TARGET(target);
    uint64_t linked = 0;
    struct line_table *table = table_at(target, function, &linked);
    pointees->count = 0;
    if (table)
        list_pointees(table, linked, pointees);
}

static bool find_enclosing_function(Dwarf *dwarf, uint64_t address, Dwarf_Die *function)
{
    Dwarf_Die unit;
    if (!find_unit(dwarf, address, &unit) || libdw.dwarf_child(&unit, function) != 0)
        return false;
    do {
        if (libdw.dwarf_tag(function) == DW_TAG_subprogram &&
            libdw.dwarf_haspc(function, address) > 0)
            return true;
    } while (libdw.dwarf_siblingof(function, function) == 0);
    return false;
}

static bool find_inner_scope(Dwarf_Die *scope, uint64_t address)
{
    for (int end = libdw.dwarf_child(scope, scope); !end;
         end = libdw.dwarf_siblingof(scope, scope)) {
        int tag = libdw.dwarf_tag(scope);
        if ((tag == DW_TAG_inlined_subroutine || tag == DW_TAG_lexical_block) &&
            libdw.dwarf_haspc(scope, address) > 0)
            return true;
    }
    return false;
}

static bool find_call_line(Dwarf_Die *call, struct source_line *line)
{
    Dwarf_Die unit;
    Dwarf_Attribute attribute;
    Dwarf_Files *files = NULL;
    Dwarf_Word file = 0;
    Dwarf_Word number = 0;
    if (libdw.dwarf_formudata(libdw.dwarf_attr_integrate(call, DW_AT_call_file, &attribute),
                              &file) ||
        libdw.dwarf_formudata(libdw.dwarf_attr_integrate(call, DW_AT_call_line, &attribute),
                              &number) ||
        libdw.dwarf_getsrcfiles(libdw.dwarf_diecu(call, &unit, NULL, NULL), &files, NULL))
        return false;
    *line = (struct source_line){libdw.dwarf_filesrc(files, file, NULL, NULL), (int)number};
    return line->file != NULL;
}

/* Each inlined call records where its caller was. `place->line` starts as the innermost's. */
static void list_inlined_calls(Dwarf *dwarf, uint64_t address, struct call_place *place)
{
    if (setjmp(out_of_memory))
        return;
    struct inlined_call calls[COUNT_OF(place->inlined) + 1];
    size_t count = 0;
    Dwarf_Die scope;
    if (!find_enclosing_function(dwarf, address, &scope))
        return;
    while (count < COUNT_OF(calls) && find_inner_scope(&scope, address)) {
        if (libdw.dwarf_tag(&scope) == DW_TAG_inlined_subroutine &&
            (calls[count].function = libdw.dwarf_diename(&scope)) &&
            find_call_line(&scope, &calls[count].line))
            count++;
    }
    for (size_t depth = count; depth--; place->line = calls[depth].line) {
        if (depth < COUNT_OF(place->inlined))
            place->inlined[place->inlined_count++] =
                (struct inlined_call){calls[depth].function, place->line};
    }
}

bool target_call_place(struct target *target, address_t address, struct call_place *place)
{
    LOCK_TARGET(target);
    uint64_t linked = 0;
    struct line_table *table = table_at(target, address, &linked);
    place->inlined_count = 0;
    if (!table || !target_source_line_at(target, address, &place->line))
        return fail_no_line(address);
    list_inlined_calls(table->dwarf, linked, place);
    return true;
}
