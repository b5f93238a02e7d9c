/* What DWARF says of the code at an address, through libdw. */
#include "target/internal.h"
#include "target/shared_library.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <setjmp.h>

#define FUNCTIONS(each)                                                                           \
    each(dwarf_begin) each(dwarf_end) each(dwarf_setalt) each(dwarf_new_oom_handler)              \
        each(dwarf_addrdie) each(dwarf_get_units) each(dwarf_haspc) each(dwarf_getsrc_die)        \
            each(dwarf_linesrc) each(dwarf_lineno) each(dwarf_getsrclines) each(dwarf_onesrcline) \
                each(dwarf_lineaddr) each(dwarf_lineendsequence) each(dwarf_child)                \
                    each(dwarf_siblingof) each(dwarf_tag) each(dwarf_attr_integrate)              \
                        each(dwarf_formref_die) each(dwarf_diename) each(dwarf_formudata)         \
                            each(dwarf_getsrcfiles) each(dwarf_filesrc) each(dwarf_diecu)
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

static Dwarf_Addr row_address(Dwarf_Lines *rows, size_t index)
{
    Dwarf_Addr address = 0;
    libdw.dwarf_lineaddr(libdw.dwarf_onesrcline(rows, index), &address);
    return address;
}

/* Several rows may share an address. libdw itself gives the last of them. */
static Dwarf_Line *first_row_at(Dwarf_Die *unit, Dwarf_Addr address)
{
    Dwarf_Lines *rows = NULL;
    size_t count = 0;
    size_t low = 0;
    if (libdw.dwarf_getsrclines(unit, &rows, &count) != 0)
        return NULL;
    for (size_t high = count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (row_address(rows, middle) < address)
            low = middle + 1;
        else
            high = middle;
    }
    for (; low < count && row_address(rows, low) == address; low++) {
        bool is_end = true;
        Dwarf_Line *row = libdw.dwarf_onesrcline(rows, low);
        if (libdw.dwarf_lineendsequence(row, &is_end) == 0 && !is_end)
            return row;
    }
    return NULL;
}

typedef Dwarf_Line *row_finder(Dwarf_Die *unit, Dwarf_Addr address);

static bool find_line(Dwarf *dwarf, uint64_t address, row_finder *find_row,
                      struct source_line *line)
{
    if (setjmp(out_of_memory))
        return false;
    Dwarf_Die unit;
    Dwarf_Line *row = find_unit(dwarf, address, &unit) ? find_row(&unit, address) : NULL;
    line->file = row ? libdw.dwarf_linesrc(row, NULL, NULL) : NULL;
    return line->file && libdw.dwarf_lineno(row, &line->line) == 0 && line->line > 0;
}

/* The DWARF of the module that holds the address, or NULL; and the address as that has it. */
static Dwarf *dwarf_at(struct target *target, address_t address, uint64_t *linked)
{
    struct module *module = target_module_at(target, address);
    if (!module)
        return NULL;
    if (!module->lines) {
        module->lines = arena_alloc(&target->arena, 1, sizeof *module->lines);
        if (!module->lines)
            return NULL;
        open_table(module->lines, module);
    }
    *linked = address - module_bias(module);
    return module->lines->dwarf;
}

static bool fail_no_line(address_t address)
{
    return fail_at(ERROR_NOT_FOUND, address, "no source line is known for " ADDRESS, address);
}

bool target_source_line_at(struct target *target, address_t address, struct source_line *line)
{
    LOCK_TARGET(target);
    uint64_t linked = 0;
    Dwarf *dwarf = dwarf_at(target, address, &linked);
    return (dwarf && find_line(dwarf, linked, libdw.dwarf_getsrc_die, line)) ||
           fail_no_line(address);
}

bool target_function_line(struct target *target, address_t function, struct source_line *line)
{
    LOCK_TARGET(target);
    uint64_t linked = 0;
    Dwarf *dwarf = dwarf_at(target, function, &linked);
    return (dwarf && find_line(dwarf, linked, first_row_at, line)) || fail_no_line(function);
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

static bool find_function(Dwarf *dwarf, uint64_t address, Dwarf_Die *function)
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

static void list_pointees(Dwarf *dwarf, uint64_t address, struct pointees *pointees)
{
    if (setjmp(out_of_memory))
        return;
    Dwarf_Die function;
    Dwarf_Die child;
    if (!find_function(dwarf, address, &function))
        return;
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
    Dwarf *dwarf = dwarf_at(target, function, &linked);
    pointees->count = 0;
    if (dwarf)
        list_pointees(dwarf, linked, pointees);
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
    if (!find_function(dwarf, address, &scope))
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
    Dwarf *dwarf = dwarf_at(target, address, &linked);
    place->inlined_count = 0;
    if (!dwarf || !target_source_line_at(target, address, &place->line))
        return fail_no_line(address);
    list_inlined_calls(dwarf, linked, place);
    return true;
}
