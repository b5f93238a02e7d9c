/* Finds the series of CPython, such as 3.12, that a file belongs to. No process is needed. */
#pragma once

#include "layout/catalog.h"
#include "target/modules/binary.h"

/* A series is the minor version of Python 3, and 0 where it is not known. */

/* Returns the series that the interpreter expects in the file names of extensions. */
unsigned series_of_interpreter(struct binary *interpreter);

/* Parses a name such as speedups.cpython-312-x86_64-linux-gnu.so. */
unsigned series_of_file_name(const char *path);

/*
 * Returns the series of the first header folder in the binary's line tables that differs from
 * `expected`. Only installed headers, in include/python3.N, are recognised.
 */
unsigned series_of_other_headers(struct binary *binary, unsigned expected);

/*
 * For an interpreter without debug info: the structs that CPython's ABI keeps the same throughout
 * a series, from a built-in layout. Fails with ERROR_NOT_FOUND if none is sure to fit this build.
 */
struct catalog *series_public_structs(struct binary *interpreter, unsigned series);

/* Whether the name starts with Py or _Py. */
bool has_pythons_prefix(const char *name);

/* Whether the name is of the kind that CPython's headers declare, each for one struct only. */
bool is_pythons_name(const char *name);
