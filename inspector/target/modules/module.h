/* The executable and the shared libraries of a target, at their addresses there. */
#pragma once

#include "target/modules/binary.h"
#include "target/target.h"

/* Owned by its target. Its file is not opened until something needs it. */
struct module;

/* The executable comes first. */
size_t target_module_count(const struct target *target);
struct module *target_module(struct target *target, size_t index);

/* The module whose code or data, .bss included, holds the address; or NULL. */
struct module *target_module_at(struct target *target, address_t address);

/* As the target names it. */
const char *module_path(const struct module *module);

/* Where the first byte of its file lies. */
address_t module_start(const struct module *module);

/*
 * The file that was loaded. If that is gone but the target holds all its bytes, a copy that is
 * made from those, and has no sections. Else NULL, with the remedy, and with ERROR_MISSING.
 */
struct binary *module_binary(struct module *module);

/* Through the dynamic hash table, which is quick and survives stripping. ERROR_NOT_FOUND if not. */
bool module_find_export(struct module *module, const char *name, address_t *address);

/* Any symbol: also a static one, also from the debug file, also as link-time optimisation renamed
 * it. A name that several symbols share is not found. */
bool module_find_symbol(struct module *module, const char *name, address_t *address);

/* The export that the process itself uses: the executable's copy of a variable wins. */
bool target_find_export(struct target *target, struct module *module, const char *name,
                        address_t *address);

/* The strings live as long as the target; each is NULL where it is not known. */
struct symbol {
    const char *name;
    uint64_t offset; /* from the symbol's start; without a name, from the module's */
    const char *module;
};

struct source_line {
    const char *file;
    int line;
};

/* False if no module holds the address. */
bool target_symbol_at(struct target *target, address_t address, struct symbol *symbol);

/* Where a function is defined. False, too, if DWARF calls it other than `symbol` does, as it may
 * where the compiler has folded equal functions into one. */
bool target_function_line(struct target *target, address_t function, const char *symbol,
                          struct source_line *line);

/* The names of the types that a function's parameters, and then its variables, point to. */
struct pointees {
    const char *names[16];
    size_t count; /* 0 without DWARF */
};

void target_function_pointees(struct target *target, address_t function, struct pointees *pointees);

struct inlined_call {
    const char *function;
    struct source_line line;
};

struct call_place {
    struct source_line line; /* in the function that has the symbol */
    struct inlined_call
        inlined[16]; /* within that line, innermost first; deeper ones are left out */
    size_t inlined_count;
};

/* Slower than a symbol, because it needs the DWARF. False if there is none for the address. */
bool target_call_place(struct target *target, address_t address, struct call_place *place);
