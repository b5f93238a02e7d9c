/* The structs of a file that the user names: a binary, a debug file or a saved layout. */
#pragma once

#include "base/vector.h"
#include "layout/saved.h"

typedef VECTOR(const char *) struct_names;

struct survey {
    const char *path;
    struct binary *binary; /* NULL for a saved layout */
    struct target_options options;
    const char *debug_file;
    struct saved_layout layout; /* a binary's has no structs until they are read */
    bool is_stripped;           /* an interpreter, for which series_public_structs() stand in */
};

bool survey_is_binary(const char *path);

/* Fills in a zeroed survey, which must be closed after a failure too. `debug_file` may be NULL. */
MUST_CHECK bool survey_open(struct survey *survey, const char *path, const char *debug_file,
                            const struct target_options *options);
void survey_close(struct survey *survey);

/* Each replaces what was read of a binary before. A saved layout keeps what it has. */
MUST_CHECK bool survey_read_named(struct survey *survey, const char *const *names, size_t count);

/* For names that the user gave. Fails, listing them, if several structs have one of the names. */
MUST_CHECK bool survey_read_chosen(struct survey *survey, const struct_names *names);

/* Of an interpreter, the structs that obhead itself reads; of any other binary, all. */
MUST_CHECK bool survey_read_usual(struct survey *survey);

/* Adds what lets an interpreter's usual structs stand in for the DWARF of its stripped copy. */
MUST_CHECK bool survey_add_installation(struct survey *survey);

/* Fails with the remedy if the survey is of a stripped interpreter. `need` is what wants more. */
MUST_CHECK bool survey_require_debug_info(const struct survey *survey, const char *need);

/* Fails, naming a likely one, unless the struct has been read. */
MUST_CHECK bool survey_require(struct survey *survey, const char *name);
