/* The executable and the shared libraries of a target, at their addresses there. */
#pragma once

#include "target/modules/binary.h"
#include "target/target.h"

/* A module is owned by its target. Its file is not opened until something needs it. */
struct module;

/* The executable comes first. */
size_t target_module_count(const struct target *target);
struct module *target_module(struct target *target, size_t index);

/* The module whose code or data, .bss included, holds the address; or NULL. */
struct module *target_module_at(struct target *target, address_t address);

/* Returns the path as the target records it. */
const char *module_path(const struct module *module);

/* Where the first byte of its file lies. */
address_t module_start(const struct module *module);

/* Where its .bss ends. */
address_t module_end(struct module *module);

/*
 * Returns the module's file. If the file is gone but the target holds all its segments, returns a
 * copy without sections that is made from them. Otherwise fails with ERROR_MISSING.
 */
struct binary *module_binary(struct module *module);

/* Searches the dynamic hash table, which survives stripping. Fails with ERROR_NOT_FOUND. */
bool module_find_export(struct module *module, const char *name, address_t *address);

/*
 * Finds any symbol, including static ones, those in the debug file, and those that link-time
 * optimisation renamed. Fails if several symbols share the name.
 */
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

/*
 * Finds where a function is defined. Fails if its name in DWARF differs from `symbol`, which
 * happens when the compiler has merged identical functions.
 */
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

/* Finds the source line and inlined calls at an address. Fails if no DWARF covers it. */
bool target_call_place(struct target *target, address_t address, struct call_place *place);
