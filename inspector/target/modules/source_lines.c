/* Looks up source lines, inlined calls and parameter types by code address, through libdw. */
#include "target/internal.h"
#include "target/modules/dwarf_image.h"
#include "target/modules/module.h"
#include "target/shared_library.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <limits.h>
#include <setjmp.h>
#include <string.h>

SHARED_LIBRARY(libdw, "libdw.so.1", "elfutils' libdw", LIBDW_FUNCTIONS)

struct opened_file {
    struct dwarf_image image;
    Dwarf *dwarf;
};

/* One piece of a function's code; DWARF need not say which piece is the entry. */
struct code_range {
    Dwarf_Addr start;
    Dwarf_Addr end;
    Dwarf_Die function;
};

/* A compilation unit, with a lazily built index of its functions. */
struct unit {
    Dwarf_Die entry;
    bool has_read_functions;
    VECTOR(struct code_range) functions; /* sorted */
    struct unit *older;
};

struct module_dwarf {
    struct opened_file own; /* its `dwarf` is NULL if the module has none */
    struct opened_file shared;
    struct address_map units; /* by offset */
    struct unit *newest_unit;
    struct arena *arena;
};

/* By default libdw exits when memory runs out, so its handler jumps here instead. */
static _Thread_local jmp_buf out_of_memory;

static __attribute__((noreturn)) void handle_out_of_memory(void)
{
    (void)fail_no_memory();
    longjmp(out_of_memory, 1);
}

static bool open_file(struct opened_file *opened, struct binary *file)
{
    if (dwarf_image_open(&opened->image, file))
        opened->dwarf = libdw.dwarf_begin_elf(opened->image.elf, DWARF_C_READ, NULL);
    if (opened->dwarf)
        libdw.dwarf_new_oom_handler(opened->dwarf, handle_out_of_memory);
    return opened->dwarf != NULL;
}

static void close_file(struct opened_file *opened)
{
    if (opened->dwarf)
        libdw.dwarf_end(opened->dwarf);
    dwarf_image_close(&opened->image);
}

/* Unless it is handed the shared file, libdw opens whatever path the debug file names. */
static void open_debug_info(struct module_dwarf *info, struct module *module)
{
    struct binary *binary = module_binary(module);
    struct binary *file = binary ? binary_local_debug_file(binary) : NULL;
    struct binary *shared = NULL;
    info->arena = &module->target->arena;
    if (file && binary_shared_debug_file(file, &shared) && libdw_load() &&
        (!shared || open_file(&info->shared, shared)) && open_file(&info->own, file) && shared)
        libdw.dwarf_setalt(info->own.dwarf, info->shared.dwarf);
}

void module_dwarf_destroy(struct module_dwarf *info)
{
    if (!info)
        return;
    for (struct unit *unit = info->newest_unit; unit; unit = unit->older)
        vector_free(&unit->functions);
    address_map_free(&info->units);
    close_file(&info->own);
    close_file(&info->shared);
}

/* Returns the DWARF of the module that holds the address, or NULL, and the link-time address. */
static struct module_dwarf *debug_info_at(struct target *target, address_t address,
                                          uint64_t *linked)
{
    struct module *module = target_module_at(target, address);
    if (!module || !shared_library_check_room())
        return NULL;
    if (!module->dwarf) {
        module->dwarf = arena_alloc(&target->arena, 1, sizeof *module->dwarf);
        if (!module->dwarf)
            return NULL;
        open_debug_info(module->dwarf, module);
    }
    *linked = address - module_bias(module);
    return module->dwarf->own.dwarf ? module->dwarf : NULL;
}

static bool find_unit_entry(Dwarf *dwarf, uint64_t address, Dwarf_Die *entry)
{
    if (libdw.dwarf_addrdie(dwarf, address, entry))
        return true;
    /* Clang writes no index of addresses. */
    for (Dwarf_CU *at = NULL; libdw.dwarf_get_units(dwarf, at, &at, NULL, NULL, entry, NULL) == 0;)
        if (libdw.dwarf_haspc(entry, address) > 0)
            return true;
    return false;
}

static struct unit *find_unit(struct module_dwarf *info, uint64_t address)
{
    Dwarf_Die entry;
    if (!find_unit_entry(info->own.dwarf, address, &entry))
        return NULL;
    struct unit *unit = address_map_get(&info->units, libdw.dwarf_dieoffset(&entry));
    if (unit)
        return unit;
    unit = arena_alloc(info->arena, 1, sizeof *unit);
    if (!unit || !address_map_put(&info->units, libdw.dwarf_dieoffset(&entry), unit))
        return NULL;
    *unit = (struct unit){entry, .older = info->newest_unit};
    return info->newest_unit = unit;
}

static int index_function(Dwarf_Die *function, void *context)
{
    struct unit *unit = context;
    struct code_range range = {.function = *function};
    Dwarf_Addr base = 0;
    for (ptrdiff_t at = 0;
         (at = libdw.dwarf_ranges(function, at, &base, &range.start, &range.end)) > 0;)
        if (range.start < range.end && !vector_push(&unit->functions, range))
            return DWARF_CB_ABORT;
    return DWARF_CB_OK;
}

static int compare_ranges(const void *left, const void *right)
{
    return compare_u64(((const struct code_range *)left)->start,
                       ((const struct code_range *)right)->start);
}

/* libdw looks for functions inside each function too, where C has none. */
static void index_functions(struct unit *unit)
{
    int language = libdw.dwarf_srclang(&unit->entry);
    Dwarf_Die child;
    unit->has_read_functions = true;
    if (language != DW_LANG_C89 && language != DW_LANG_C99 && language != DW_LANG_C11)
        libdw.dwarf_getfuncs(&unit->entry, index_function, unit, 0);
    else
        for (int end = libdw.dwarf_child(&unit->entry, &child); !end;
             end = libdw.dwarf_siblingof(&child, &child))
            if (libdw.dwarf_tag(&child) == DW_TAG_subprogram)
                index_function(&child, unit);
    vector_sort(&unit->functions, compare_ranges);
}

static struct code_range *find_code(struct unit *unit, uint64_t address)
{
    if (!unit->has_read_functions)
        index_functions(unit);
    struct code_range *range = vector_last_at_most(&unit->functions, start, address);
    return range && address < range->end ? range : NULL;
}

/* Returns the function that starts at the address, or NULL. */
static Dwarf_Die *find_function(struct module_dwarf *info, uint64_t address)
{
    struct unit *unit = find_unit(info, address);
    struct code_range *range = unit ? find_code(unit, address) : NULL;
    return range && range->start == address ? &range->function : NULL;
}

static bool fail_no_line(address_t address)
{
    return fail_at(ERROR_NOT_FOUND, address, "no source line is known for " ADDRESS, address);
}

/* The line table is not used: its row for the first byte may be for inlined or preceding code. */
static bool find_declaration(struct module_dwarf *info, uint64_t address, const char *symbol,
                             struct source_line *line)
{
    if (setjmp(out_of_memory))
        return false;
    Dwarf_Die *function = find_function(info, address);
    const char *name = function ? libdw.dwarf_diename(function) : NULL;
    return name && strstr(symbol, name) && (line->file = libdw.dwarf_decl_file(function)) &&
           libdw.dwarf_decl_line(function, &line->line) == 0;
}

bool target_function_line(struct target *target, address_t function, const char *symbol,
                          struct source_line *line)
{
    LOCK_TARGET(target);
    uint64_t linked = 0;
    struct module_dwarf *info = debug_info_at(target, function, &linked);
    return (info && find_declaration(info, linked, symbol, line)) || fail_no_line(function);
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

static void list_pointees(struct module_dwarf *info, uint64_t address, struct pointees *pointees)
{
    if (setjmp(out_of_memory))
        return;
    const Dwarf_Die *found = find_function(info, address);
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
    struct module_dwarf *info = debug_info_at(target, function, &linked);
    pointees->count = 0;
    if (info)
        list_pointees(info, linked, pointees);
}

static bool read_number(Dwarf_Die *entry, unsigned name, Dwarf_Word *number)
{
    Dwarf_Attribute attribute;
    return libdw.dwarf_formudata(libdw.dwarf_attr_integrate(entry, name, &attribute), number) == 0;
}

static bool find_row(struct unit *unit, uint64_t address, struct source_line *line)
{
    Dwarf_Line *row = libdw.dwarf_getsrc_die(&unit->entry, address);
    return row && libdw.dwarf_lineno(row, &line->line) == 0 && line->line &&
           (line->file = libdw.dwarf_linesrc(row, NULL, NULL));
}

static bool name_line(struct unit *unit, uint64_t file, uint64_t number, struct source_line *line)
{
    Dwarf_Files *files = NULL;
    if (number > INT_MAX || libdw.dwarf_getsrcfiles(&unit->entry, &files, NULL) != 0)
        return false;
    *line = (struct source_line){libdw.dwarf_filesrc(files, file, NULL, NULL), (int)number};
    return line->file != NULL;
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

static bool describe_call(struct unit *unit, Dwarf_Die *scope, struct inlined_call *call)
{
    Dwarf_Word file = 0;
    Dwarf_Word number = 0;
    call->function = libdw.dwarf_diename(scope);
    return call->function && read_number(scope, DW_AT_call_file, &file) &&
           read_number(scope, DW_AT_call_line, &number) &&
           name_line(unit, file, number, &call->line);
}

/* Each inlined call records where its caller was. `place->line` starts as the innermost's. */
static void list_inlined_calls(struct unit *unit, uint64_t address, struct call_place *place)
{
    const struct code_range *range = find_code(unit, address);
    if (!range)
        return;
    struct inlined_call calls[COUNT_OF(place->inlined) + 1];
    size_t count = 0;
    for (Dwarf_Die scope = range->function;
         count < COUNT_OF(calls) && find_inner_scope(&scope, address);)
        count += libdw.dwarf_tag(&scope) == DW_TAG_inlined_subroutine &&
                 describe_call(unit, &scope, &calls[count]);
    for (size_t depth = count; depth--; place->line = calls[depth].line) {
        if (depth < COUNT_OF(place->inlined))
            place->inlined[place->inlined_count++] =
                (struct inlined_call){calls[depth].function, place->line};
    }
}

static bool find_place(struct module_dwarf *info, uint64_t address, struct call_place *place)
{
    if (setjmp(out_of_memory))
        return false;
    struct unit *unit = find_unit(info, address);
    if (!unit || !find_row(unit, address, &place->line))
        return false;
    list_inlined_calls(unit, address, place);
    return true;
}

bool target_call_place(struct target *target, address_t address, struct call_place *place)
{
    LOCK_TARGET(target);
    uint64_t linked = 0;
    struct module_dwarf *info = debug_info_at(target, address, &linked);
    place->inlined_count = 0;
    return (info && find_place(info, linked, place)) || fail_no_line(address);
}
