/* An input file of `obhead layout`, and its structs: a binary, a debug file or a saved layout. */
#pragma once

#include "base/vector.h"
#include "layout/saved.h"

typedef VECTOR(const char *) struct_names;

struct layout_input {
    const char *path;
    struct binary *binary; /* NULL for a saved layout */
    struct target_options options;
    const char *debug_file;
    struct saved_layout layout; /* a binary's has no structs until they are read */
    bool is_stripped;           /* an interpreter, for which series_public_structs() stand in */
};

bool layout_input_is_binary(const char *path);

/* Fills in a zeroed input, which must be closed after a failure too. `debug_file` may be NULL. */
MUST_CHECK bool layout_input_open(struct layout_input *input, const char *path,
                                  const char *debug_file, const struct target_options *options);
void layout_input_close(struct layout_input *input);

/* Each read replaces the structs read earlier from a binary. A saved layout does not change. */
MUST_CHECK bool layout_input_read_named(struct layout_input *input, const char *const *names,
                                        size_t count);

/* Reads names that the user gave. Fails with a list if several structs share a name. */
MUST_CHECK bool layout_input_read_chosen(struct layout_input *input, const struct_names *names);

/* Reads the structs that obhead uses from an interpreter, and all structs from other binaries. */
MUST_CHECK bool layout_input_read_default(struct layout_input *input);

/* Adds the fingerprint and the modules' structs, so that the layout can serve a stripped copy. */
MUST_CHECK bool layout_input_add_installation(struct layout_input *input);

/* Fails if the input is a stripped interpreter. `need` names what requires the debug info. */
MUST_CHECK bool layout_input_require_debug_info(const struct layout_input *input, const char *need);

/* Fails, with a suggestion of a similar name, unless the struct has been read. */
MUST_CHECK bool layout_input_require(struct layout_input *input, const char *name);
