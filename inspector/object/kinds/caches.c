/* Describes the partial and lru_cache of functools, and thread-locals. */
#include "object/children.h"
#include "object/dict.h"

const struct kind partial_kind = {
    .names = {"functools.partial"},
    .shape = KIND_SHAPE(partial),
    .owns_fields = true,
    .borrowed = {"placeholder"},
};

/* Modules/_functoolsmodule.c: the circular list and the dict each hold a reference to a link. */
static bool lru_cache_items(struct python *python, struct object object,
                            struct child_visitor *visitor)
{
    const struct layout *layout = python->layout;
    address_t links = 0;
    struct dict_cursor cursor;
    struct child link = {.via = VIA_FIELD,
                         .name = "link",
                         .location = object.address + layout->lru_cache.oldest.offset};
    if (!read_field(python, object.address, layout->lru_cache.links, &links))
        return false;
    if (!links)
        return true;
    if (!dict_open(python, links, &cursor))
        return false;
    for (; link.index < cursor.entry_count; link.index++) {
        if (!read_word(python, link.location, &link.object))
            return false;
        if (!link.object || link.object == object.address)
            break;
        if (!visitor->visit(visitor, &link))
            return false;
        link.location = link.object + layout->lru_link.next.offset;
    }
    return true;
}

const struct kind lru_cache_kind = {
    .names = {"functools._lru_cache_wrapper"},
    .shape = KIND_SHAPE(lru_cache),
    .items = lru_cache_items,
    .owns_fields = true,
    .borrowed = {"root"},
};

const struct kind lru_link_kind = {
    .names = {"functools._lru_list_elem"},
    .shape = KIND_SHAPE(lru_link),
    .owns_fields = true,
    .borrowed = {"prev", "next"},
};

SIMPLE_KIND(thread_local, "_thread._local", "thread._local");

/* A _localdummy borrows its pointer to the thread's dict from the thread-local. */
const struct kind thread_local_dummy_kind = {
    .names = {"_thread._localdummy"},
    .shape = KIND_SHAPE(thread_local_dummy),
};
