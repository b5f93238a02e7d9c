/* An ELF file on disk, and the file that holds its DWARF. */
#pragma once

#include "target/modules/section.h"
#include "target/target.h"

struct binary;

/* Opens a file that the user names. A target's files come from module_binary(). */
struct binary *binary_open(const char *path, const struct target_options *options);
void binary_destroy(struct binary *binary);

const char *binary_path(const struct binary *binary);
int binary_descriptor(const struct binary *binary);

/* Returns the build id in hex, or NULL. */
const char *binary_build_id(const struct binary *binary);

/* ELF's e_machine. */
unsigned binary_machine(const struct binary *binary);

/* Whether the file is an executable program, as opposed to a library or a debug file. */
bool binary_is_program(const struct binary *binary);
bool binary_exports(struct binary *binary, const char *name);

/*
 * A program that was linked without -rdynamic exports little of the libraries in it. After this
 * call, the global symbols of its symbol table stand in for exports, except in binary_exports().
 */
void binary_use_symbol_table(struct binary *binary);

/* Whether the name is exported, or found in the symbol table after binary_use_symbol_table(). */
bool binary_defines(struct binary *binary, const char *name);

/* The first bytes of an exported variable, as the file has them. */
bool binary_read_export(struct binary *binary, const char *name, void *buffer, size_t size);

/* The bytes of a section as the file stores them. They are empty if there is no such section. */
struct mapped_file binary_section_bytes(struct binary *binary, const char *name);

/* Whether the text is part of a string constant. */
bool binary_has_text(struct binary *binary, const char *text);

/* Reads and decompresses a section, which must be closed after a failure too. */
bool binary_read_section(struct binary *binary, const char *name, struct section *section);

/* Makes this file the binary's debug file. Fails if it belongs to another build. */
bool binary_use_debug_file(struct binary *binary, const char *path);

/*
 * The binary itself if it has DWARF; else the file that its build id or debug link leads to.
 * The result is owned by `binary`. Fails with ERROR_NOT_FOUND, naming the places that were tried.
 */
struct binary *binary_debug_file(struct binary *binary);

/* As binary_debug_file(), but never asks a server, and sets no error. */
struct binary *binary_local_debug_file(struct binary *binary);

/* The file that dwz moved a debug file's shared DWARF to; *shared is NULL if it names none. */
bool binary_shared_debug_file(struct binary *debug_file, struct binary **shared);

/* NULL for an offset outside the table, or a string that does not end in it. */
const char *string_table_get(const struct mapped_file *table, uint64_t offset);
