/* Looks up a module's symbols by name and by address. */
#include "base/demangle.h"
#include "target/internal.h"
#include "target/modules/module.h"

#include <string.h>

struct entry {
    uint64_t start;
    uint64_t size;
    const char *name;
    const char *source_name; /* NULL until it has been needed */
    unsigned char binding;
};

struct symbol_table {
    const struct binary *debug_file; /* the one that was known when the table was read */
    VECTOR(struct entry) entries;
    bool is_sorted;
};

static bool add_symbols(struct symbol_table *table, struct mapped_file symbols,
                        struct mapped_file names)
{
    Elf64_Sym symbol;
    if (!vector_reserve(&table->entries, table->entries.count + symbols.size / sizeof symbol))
        return false;
    for (size_t at = 0; file_range(&symbols, at, sizeof symbol); at += sizeof symbol) {
        memcpy(&symbol, symbols.bytes + at, sizeof symbol);
        unsigned type = ELF64_ST_TYPE(symbol.st_info);
        if (symbol.st_shndx == SHN_UNDEF || symbol.st_shndx == SHN_ABS ||
            (type != STT_FUNC && type != STT_OBJECT && type != STT_GNU_IFUNC))
            continue;
        const char *name = string_table_get(&names, symbol.st_name);
        if (name && *name)
            table->entries.items[table->entries.count++] = (struct entry){
                symbol.st_value, symbol.st_size, name, .binding = ELF64_ST_BIND(symbol.st_info)};
    }
    return true;
}

bool module_find_symbol_sections(struct module *module, struct symbol_sections *sections)
{
    struct binary *file = module_binary(module);
    file = file ? binary_with_symbols(file) : NULL;
    if (file) {
        *sections = (struct symbol_sections){module->start, binary_section_bytes(file, ".symtab"),
                                             binary_section_bytes(file, ".strtab")};
        return true;
    }
    vector_for_each (carried, &module->target->carried_symbols)
        if (carried->module_start == module->start) {
            *sections = *carried;
            return true;
        }
    return false;
}

/* A snapshot carries the symbol table, so this works even if the file is gone. */
static bool find_hidden_export(struct module *module, const char *name, Elf64_Sym *symbol)
{
    LOCK_TARGET(module->target);
    struct symbol_sections sections;
    return module_find_symbol_sections(module, &sections) &&
           symbols_find(sections.symbols, sections.names, name, symbol);
}

bool module_find_export(struct module *module, const char *name, address_t *address)
{
    const struct binary *binary = module_binary(module);
    Elf64_Sym symbol;
    if (!binary)
        return false;
    if (!binary_find_export(binary, name, &symbol) &&
        !(binary->hides_exports && find_hidden_export(module, name, &symbol)))
        return fail(ERROR_NOT_FOUND, "%s does not export %s", module->path, name);
    *address = module_bias(module) + symbol.st_value;
    return true;
}

bool target_find_export(struct target *target, struct module *module, const char *name,
                        address_t *address)
{
    /* Without the executable there is no telling which copy is in use. */
    struct module *executable = target->modules.items[0];
    return module_find_export(executable, name, address) ||
           (error_last()->code == ERROR_NOT_FOUND && module_find_export(module, name, address));
}

static bool read_table(struct symbol_table *table, struct module *module)
{
    const struct binary *binary = module->binary;
    struct symbol_sections sections;
    bool has_sections = module_find_symbol_sections(module, &sections);
    table->debug_file = binary->debug_file;
    table->entries.count = 0;
    table->is_sorted = false;
    if (has_sections)
        return add_symbols(table, sections.symbols, sections.names);

    struct mapped_file exports = binary_table(binary, DT_SYMTAB);
    exports.size = min_u64(exports.size, binary_export_count(binary) * sizeof(Elf64_Sym));
    return add_symbols(table, exports, binary_table(binary, DT_STRTAB));
}

static struct symbol_table *module_symbols(struct module *module)
{
    struct binary *binary = module_binary(module);
    if (!binary)
        return NULL;
    if (module->symbols && module->symbols->debug_file == binary->debug_file)
        return module->symbols;
    if (!module->symbols)
        module->symbols = arena_alloc(&module->target->arena, 1, sizeof *module->symbols);
    return module->symbols && read_table(module->symbols, module) ? module->symbols : NULL;
}

void symbol_table_destroy(struct symbol_table *table)
{
    if (table)
        vector_free(&table->entries);
}

/* GCC and Clang add these to a static name that link-time optimisation moves between units. */
static bool is_spelling_of(const char *spelling, const char *name, size_t length)
{
    if (strncmp(spelling, name, length) != 0)
        return false;
    const char *suffix = spelling + length;
    return !*suffix || strncmp(suffix, ".lto_priv.", strlen(".lto_priv.")) == 0 ||
           strncmp(suffix, ".llvm.", strlen(".llvm.")) == 0;
}

bool module_find_symbol(struct module *module, const char *name, address_t *address)
{
    LOCK_TARGET(module->target);
    if (module_find_export(module, name, address))
        return true;
    const struct symbol_table *table = module_symbols(module);
    if (!table)
        return false;
    const struct entry *found = NULL;
    size_t length = strlen(name);
    vector_for_each (entry, &table->entries) {
        if (!is_spelling_of(entry->name, name, length))
            continue;
        if (found && found->start != entry->start)
            return fail(ERROR_NOT_FOUND, "%s has several symbols named %s", module->path, name);
        found = entry;
    }
    if (!found)
        return fail(ERROR_NOT_FOUND, "%s has no symbol named %s", module->path, name);
    *address = module_bias(module) + found->start;
    return true;
}

/* Of the names for one address, the one that a reader knows best sorts last. */
static int compare_entries(const void *left, const void *right)
{
    const struct entry *first = left;
    const struct entry *second = right;
    if (first->start != second->start)
        return first->start < second->start ? -1 : 1;
    if (!first->size != !second->size)
        return first->size ? 1 : -1;
    if ((first->binding == STB_LOCAL) != (second->binding == STB_LOCAL))
        return first->binding == STB_LOCAL ? -1 : 1;
    int underscores = (int)strspn(second->name, "_") - (int)strspn(first->name, "_");
    int weakness = (second->binding == STB_WEAK) - (first->binding == STB_WEAK);
    if (underscores || weakness)
        return underscores ? underscores : weakness;
    return strcmp(second->name, first->name);
}

static struct entry *entry_at(struct symbol_table *table, uint64_t address)
{
    if (!table->is_sorted)
        vector_sort(&table->entries, compare_entries);
    table->is_sorted = true;
    struct entry *entry = vector_last_at_most(&table->entries, start, address);
    return entry && address - entry->start < max_u64(entry->size, 1) ? entry : NULL;
}

/* Returns the name without a version suffix or a suffix from link-time optimisation. */
static const char *plain_name(struct target *target, struct entry *entry)
{
    size_t length = strcspn(entry->name, "@.");
    if (entry->name[length] == '@' ||
        (entry->name[length] && is_spelling_of(entry->name, entry->name, length))) {
        const char *plain = arena_copy(&target->arena, entry->name, length);
        entry->name = plain ? plain : entry->name;
    }
    return entry->name;
}

static const char *source_name(struct target *target, struct entry *entry)
{
    SCOPED_TEXT(demangled);
    if (entry->source_name)
        return entry->source_name;
    if (demangle_append(plain_name(target, entry), &demangled))
        entry->source_name = text_keep(&demangled, &target->arena);
    return entry->source_name ? entry->source_name : (entry->source_name = entry->name);
}

bool target_symbol_at(struct target *target, address_t address, struct symbol *symbol)
{
    LOCK_TARGET(target);
    *symbol = (struct symbol){0};
    struct module *module = target_module_at(target, address);
    if (!module)
        return fail_at(ERROR_NOT_FOUND, address, "no module holds " ADDRESS, address);
    struct symbol_table *table = module_symbols(module);
    uint64_t linked = address - module_bias(module);
    struct entry *entry = table ? entry_at(table, linked) : NULL;
    *symbol = entry
                  ? (struct symbol){source_name(target, entry), linked - entry->start, module->path}
                  : (struct symbol){NULL, address - module->start, module->path};
    return true;
}
