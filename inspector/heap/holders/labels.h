/*
 * Names objects and references in exported files. Such a file may be shared with others, so a label
 * holds the program's names and none of its data, unless `shows_values` is set. Only this file
 * decides which is which.
 */
#pragma once

#include "heap/graph/graph.h"
#include "heap/graph/references.h"

struct labeler {
    struct heap *heap;
    const struct native *native; /* NULL if only objects are named */
    bool shows_values;
    object_id *owners; /* by id: the owner of a __dict__, or NO_OBJECT */

    struct address_map by_hash;
    struct address_map by_class;
    struct address_map by_key;
    struct address_map by_field;
    struct address_map by_offset;
    struct text latest;
    struct arena arena;
};

/* `labeler` starts zeroed. */
MUST_CHECK bool labeler_start(struct labeler *labeler, struct heap *heap, bool shows_values);

/* Starts a labeler that names blocks too. */
MUST_CHECK bool labeler_start_for_graph(struct labeler *labeler, const struct graph *graph,
                                        bool shows_values);
void labeler_free(struct labeler *labeler);

/* Interns a text, which is shortened if it is very long. Returns NULL on failure. */
const char *labeler_keep(struct labeler *labeler, const struct text *text);

enum label_kind {
    LABEL_INDEX,     /* `index` alone */
    LABEL_ITEM,      /* "[*]", "{<key>}" or "{<element>}" */
    LABEL_KEY,       /* "['ada']", which lasts only until the next call */
    LABEL_ATTRIBUTE, /* "owner" */
    LABEL_VARIABLE,  /* "request" */
    LABEL_FIELD,     /* "tp_mro" */
    LABEL_INFERRED,  /* ".<+24>" */
};

struct label {
    enum label_kind kind;
    const char *text;
    uint64_t index;
};

MUST_CHECK bool label_reference(struct labeler *labeler, const struct heap_object *holder,
                                const struct reference *reference, struct label *label);

/* Makes an index or a key into "[*]". */
void label_generalize(struct label *label);

/* Appends the label as a step of a path: ".owner", "[3]", ".<tp_mro>". */
void label_append(const struct label *label, struct text *out);

/* Returns the interned name of the object's class, or of the block; NULL on failure. */
const char *label_class(struct labeler *labeler, const struct heap_object *found);

/* Appends the name of a class, module or function; nothing for others, or if it is damaged. */
MUST_CHECK bool label_append_name(struct labeler *labeler, struct object object, struct text *out);

/* With `shows_values`, appends the start of a string's or a number's repr(). */
MUST_CHECK bool label_append_value(struct labeler *labeler, struct object object, struct text *out);

/* Returns the label for all roots of one kind, such as "(running frames)". */
const char *label_roots(enum root_kind kind);
