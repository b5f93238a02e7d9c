/* The parts of struct binary that are private to target/. All addresses are link-time addresses. */
#pragma once

#include "base/vector.h"
#include "target/modules/binary.h"
#include "target/modules/elf_format.h"

#include <gelf.h>

/* The roots under which a file and the files that it names are searched. NULL is our own root. */
struct binary_place {
    const char *root;        /* in which its path is valid */
    const char *system_root; /* of the system that the target ran on */
    const struct progress *progress;
};

struct binary {
    struct arena arena;
    const char *path;
    struct binary_place place;
    int descriptor;
    struct mapped_file file;
    Elf64_Ehdr header;
    struct segments segments;
    const char *build_id;
    Elf *elf; /* NULL until its sections are needed */

    bool hides_exports; /* see binary_use_symbol_table() */

    struct binary *debug_file; /* only a separate one */
    struct binary *shared_debug_file;
    bool sought_locally;
    bool asked_server;
    struct text places_tried;
};

/* Takes over the descriptor, also when it fails. */
struct binary *binary_from_descriptor(int descriptor, const char *path,
                                      const struct binary_place *place);
struct binary *binary_open_at(const char *path, const struct binary_place *place);

/* The loadable segment whose bytes in the file include the address, or NULL. */
const Elf64_Phdr *binary_segment_at(const struct binary *binary, uint64_t address);
bool binary_read(const struct binary *binary, uint64_t address, void *buffer, size_t size);

/* The index-th entry of the dynamic section; false at its end. */
bool binary_dynamic_entry(const struct binary *binary, size_t index, Elf64_Dyn *entry);

/* 0 if the dynamic section lacks the tag. */
uint64_t binary_dynamic_value(const struct binary *binary, int64_t tag);
bool binary_find_export(const struct binary *binary, const char *name, Elf64_Sym *symbol);

/* The file or its debug file, whichever has a .symtab; or NULL. */
struct binary *binary_with_symbols(struct binary *binary);
bool symbols_find(struct mapped_file symbols, struct mapped_file names, const char *name,
                  Elf64_Sym *symbol);

/* The dynamic symbols, which need no section header, and the string table of their names. */
size_t binary_export_count(const struct binary *binary);
struct mapped_file binary_table(const struct binary *binary, int64_t tag);

/* Each is NULL if there is none. A section without bytes in the file counts as none. */
Elf *binary_elf(struct binary *binary);
Elf_Scn *binary_section(struct binary *binary, const char *name, GElf_Shdr *header);
