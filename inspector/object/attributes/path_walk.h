/* The state of a walk along a path, which the files that take its steps share. */
#pragma once

#include "object/identifier.h"
#include "object/object.h"

struct path_end {
    struct member_value value; /* an object, or a C number or string in a member */
    address_t location;        /* of the word or field that holds it; 0 for the start */
    address_t holder;          /* the object that the last step was taken from, or 0 */
};

struct path_walk {
    struct python *python;
    const char *path;
    int done;         /* the length of the part of the path that leads to `object` */
    const char *next; /* the rest of the path */
    struct object object;
    bool is_bound; /* Python would have wrapped `object` in a bound method */
    struct path_end *end;
};

/* Moves past ".name" if that is the next step, and returns whether it was. */
static inline bool path_take_name(struct path_walk *walk, const char *name)
{
    size_t length = strlen(name);
    if (*walk->next != '.' || identifier_length(walk->next + 1) != length ||
        memcmp(walk->next + 1, name, length) != 0)
        return false;
    walk->next += 1 + length;
    return true;
}

/* Ends a step at what a C getter returns, which is None for NULL. Returns true. */
static inline bool path_arrive(struct path_walk *walk, address_t object, address_t location,
                               address_t holder)
{
    *walk->end = (struct path_end){
        {.object = object ? object : walk->python->none}, object ? location : 0, holder};
    return true;
}

/* Ends a step at a value that is no object until Python makes one. */
MUST_CHECK static inline bool path_arrive_at_value(struct path_walk *walk, const char *type,
                                                   const struct text *repr, address_t location)
{
    const char *kept = text_keep(repr, &walk->python->arena);
    *walk->end =
        (struct path_end){{.type_name = type, .repr = kept}, location, walk->object.address};
    return kept != NULL;
}
