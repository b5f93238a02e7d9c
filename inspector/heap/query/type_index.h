/* Finds the instances of some classes without opening every object, at a byte for each. */
#pragma once

#include "heap/heap.h"

#include <limits.h>

/* A class of the census. */
struct indexed_class {
    const char *name;
    uint8_t tag; /* the largest classes have one each, and the others share the last */
};

struct type_index {
    struct heap *heap;
    struct indexed_class *classes; /* as in the census */
    struct address_map by_address;
    uint8_t *tags; /* by id; NULL until a selection needs it */
};

/* The classes that a scan is limited to. */
struct type_selection {
    bool *has_class; /* as in the census */
    bool has_tag[UCHAR_MAX + 1];
    unsigned tag_count;
    uint8_t any_tag;
};

/* Names the classes, unless that has been done. `index` starts zeroed. */
MUST_CHECK bool type_index_start(struct type_index *index, struct heap *heap);
void type_index_free(struct type_index *index);

const char *type_index_name(const struct type_index *index, const struct heap_object *found);

/* If a class has a name like this one, which none has, appends a sentence that suggests it. */
void type_index_suggest(const struct type_index *index, const char *name, struct text *out);

/* Selects the classes whose names match, in place of any earlier ones. It starts zeroed. */
typedef bool name_test(const char *pattern, const char *name);
MUST_CHECK bool type_selection_make(struct type_index *index, name_test *matches,
                                    const char *pattern, struct type_selection *selection);
void type_selection_free(struct type_selection *selection);

/* Moves `*id` forward to the first selected object, or else to `end`. */
MUST_CHECK bool type_selection_seek(const struct type_index *index,
                                    const struct type_selection *selection, object_id *id,
                                    object_id end);
