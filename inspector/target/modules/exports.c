/* Reads the dynamic section, and finds exports by its hash tables, as the dynamic linker does. */
#include "target/modules/binary_internal.h"

#include <string.h>

bool binary_dynamic_entry(const struct binary *binary, size_t index, Elf64_Dyn *entry)
{
    const Elf64_Phdr *dynamic = segments_find(&binary->segments, PT_DYNAMIC);
    return dynamic && index < dynamic->p_filesz / sizeof *entry &&
           binary_read(binary, dynamic->p_vaddr + index * sizeof *entry, entry, sizeof *entry) &&
           entry->d_tag != DT_NULL;
}

uint64_t binary_dynamic_value(const struct binary *binary, int64_t tag)
{
    Elf64_Dyn entry;
    for (size_t index = 0; binary_dynamic_entry(binary, index, &entry); index++)
        if (entry.d_tag == tag)
            return entry.d_un.d_val;
    return 0;
}

/* Few tables state their size, so each is taken to reach the end of its segment. */
struct mapped_file binary_table(const struct binary *binary, int64_t tag)
{
    uint64_t address = binary_dynamic_value(binary, tag);
    const Elf64_Phdr *segment = address ? binary_segment_at(binary, address) : NULL;
    if (!segment)
        return (struct mapped_file){0};
    uint64_t skipped = address - segment->p_vaddr;
    return (struct mapped_file){binary->file.bytes + segment->p_offset + skipped,
                                segment->p_filesz - skipped};
}

static bool table_get(const struct mapped_file *table, uint64_t index, void *item, size_t size)
{
    const uint8_t *bytes = file_range(table, index * size, size);
    return bytes && memcpy(item, bytes, size);
}

/* Past the table's end is 0, which ends a chain of either kind. */
static uint32_t table_word(const struct mapped_file *table, uint64_t index)
{
    uint32_t word = 0;
    table_get(table, index, &word, sizeof word);
    return word;
}

struct search {
    struct mapped_file symbols;
    struct mapped_file names;
    const char *name;
    Elf64_Sym *found;
};

static bool is_match(const struct search *search, uint64_t index)
{
    if (!table_get(&search->symbols, index, search->found, sizeof *search->found) ||
        search->found->st_shndx == SHN_UNDEF)
        return false;
    const char *name = string_table_get(&search->names, search->found->st_name);
    return name && strcmp(name, search->name) == 0;
}

/* Where the parts of a DT_GNU_HASH table start, in words. */
struct gnu_table {
    uint32_t bucket_count;
    uint32_t first_symbol;
    uint64_t buckets;
    uint64_t chains;
};

static struct gnu_table gnu_table_parts(const struct mapped_file *table)
{
    uint64_t buckets = 4 + (uint64_t)2 * table_word(table, 2);
    uint32_t bucket_count = table_word(table, 0);
    return (struct gnu_table){bucket_count, table_word(table, 1), buckets, buckets + bucket_count};
}

static bool ends_chain(uint32_t word)
{
    return word == 0 || word & 1;
}

static bool search_gnu_table(const struct search *search, const struct mapped_file *table)
{
    struct gnu_table parts = gnu_table_parts(table);
    uint32_t hash = (uint32_t)elf_gnu_hash(search->name);
    uint64_t index =
        parts.bucket_count ? table_word(table, parts.buckets + hash % parts.bucket_count) : 0;
    for (; index && index >= parts.first_symbol; index++) {
        uint32_t word = table_word(table, parts.chains + index - parts.first_symbol);
        if ((word | 1) == (hash | 1) && is_match(search, index))
            return true;
        if (ends_chain(word))
            break;
    }
    return false;
}

static bool search_system_v_table(const struct search *search, const struct mapped_file *table)
{
    uint64_t bucket_count = table_word(table, 0);
    uint32_t index =
        bucket_count ? table_word(table, 2 + elf_hash(search->name) % bucket_count) : 0;
    for (uint64_t steps = 0; index && steps < table->size / sizeof index; steps++) {
        if (is_match(search, index))
            return true;
        index = table_word(table, 2 + bucket_count + index);
    }
    return false;
}

bool binary_find_export(const struct binary *binary, const char *name, Elf64_Sym *symbol)
{
    struct search search = {binary_table(binary, DT_SYMTAB), binary_table(binary, DT_STRTAB), name,
                            symbol};
    struct mapped_file table = binary_table(binary, DT_GNU_HASH);
    if (table.bytes)
        return search_gnu_table(&search, &table);
    table = binary_table(binary, DT_HASH);
    return search_system_v_table(&search, &table);
}

size_t binary_export_count(const struct binary *binary)
{
    struct mapped_file table = binary_table(binary, DT_GNU_HASH);
    if (!table.bytes) {
        table = binary_table(binary, DT_HASH);
        return table_word(&table, 1);
    }
    /* The last symbol ends the chain that starts last. */
    struct gnu_table parts = gnu_table_parts(&table);
    uint64_t last = 0;
    for (uint64_t at = parts.buckets; at < min_u64(parts.chains, table.size / 4); at++)
        last = max_u64(last, table_word(&table, at));
    if (last < parts.first_symbol)
        return parts.first_symbol;
    while (!ends_chain(table_word(&table, parts.chains + last - parts.first_symbol)))
        last++;
    return last + 1;
}

bool binary_is_program(const struct binary *binary)
{
    return binary->header.e_entry && binary_segment_at(binary, binary->header.e_entry);
}

bool binary_exports(struct binary *binary, const char *name)
{
    Elf64_Sym symbol;
    return binary_find_export(binary, name, &symbol);
}

struct binary *binary_with_symbols(struct binary *binary)
{
    struct binary *file =
        binary_section_bytes(binary, ".symtab").bytes ? binary : binary_local_debug_file(binary);
    return file && binary_section_bytes(file, ".symtab").bytes ? file : NULL;
}

void binary_use_symbol_table(struct binary *binary)
{
    binary->hides_exports = true;
}

bool symbols_find(struct mapped_file symbols, struct mapped_file names, const char *name,
                  Elf64_Sym *symbol)
{
    /* Global symbols come last. Link-time optimisation may have made the wanted one local. */
    struct search search = {symbols, names, name, symbol};
    for (uint64_t index = symbols.size / sizeof *symbol; index--;)
        if (is_match(&search, index))
            return true;
    return false;
}

static bool find_definition(struct binary *binary, const char *name, Elf64_Sym *symbol)
{
    if (binary_find_export(binary, name, symbol))
        return true;
    struct binary *file = binary->hides_exports ? binary_with_symbols(binary) : NULL;
    return file && symbols_find(binary_section_bytes(file, ".symtab"),
                                binary_section_bytes(file, ".strtab"), name, symbol);
}

bool binary_defines(struct binary *binary, const char *name)
{
    Elf64_Sym symbol;
    return find_definition(binary, name, &symbol);
}

bool binary_read_export(struct binary *binary, const char *name, void *buffer, size_t size)
{
    Elf64_Sym symbol;
    return (find_definition(binary, name, &symbol) &&
            binary_read(binary, symbol.st_value, buffer, size)) ||
           fail(ERROR_NOT_FOUND, "%s exports no data named %s", binary->path, name);
}
