/* ELF parsing for binaries, cores and images in memory. No pointer here needs to be aligned. */
#pragma once

#include "target/files.h"

#include <elf.h>

/* Fails unless the file is 64-bit little-endian ELF. `name` is for the error message. */
MUST_CHECK bool elf_read_header(const struct mapped_file *file, const char *name,
                                Elf64_Ehdr *header);

/* "x86-64" or "aarch64"; NULL, with the error set, for any other. */
const char *elf_architecture(unsigned machine, const char *name);

/* The header of a core with no segments yet. */
Elf64_Ehdr elf_core_header(unsigned machine);

struct note {
    const char *owner; /* "" if it is malformed */
    uint32_t type;
    const uint8_t *bytes;
    size_t size;
};

/* Takes the first note off `notes`. False when no whole one is left. */
bool elf_next_note(struct mapped_file *notes, uint64_t alignment, struct note *note);

struct segments {
    Elf64_Phdr *items;
    size_t count;
};

/* The program headers of a binary, from the file or from its first bytes in memory. */
MUST_CHECK bool elf_read_segments(const struct mapped_file *file, const Elf64_Ehdr *header,
                                  struct arena *arena, struct segments *segments);

/* The first of its type, or NULL. */
const Elf64_Phdr *segments_find(const struct segments *segments, uint32_t type);

/* The link-time addresses of the file's first byte, and of the end of .bss. */
uint64_t segments_start(const struct segments *segments);
uint64_t segments_end(const struct segments *segments);

/* Returns the build id in hex, or NULL if these bytes of the file hold none. */
const char *elf_build_id(const struct mapped_file *file, const struct segments *segments,
                         struct arena *arena);
const char *build_id_in_hex(const uint8_t *bytes, size_t size, struct arena *arena);
