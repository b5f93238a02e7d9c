/*
 * Modules/_threadmodule.c keys the dicts by a token that only their thread holds. `localdicts` has
 * the token itself, which is the state's `threading_local_key`. The older `dummies` has a weak
 * reference to it, and the token is a value in the state's dict.
 */
#include "runtime/thread_local.h"

#include "object/dict.h"

/* Reads a member by name. The value is 0 if the build lacks it, or its offset was not proved. */
static bool read_member(struct python *python, address_t base, struct shape shape, const char *name,
                        address_t *value)
{
    struct c_member member;
    *value = 0;
    return !shape.declaration ||
           struct_follow(shape.declaration, name, strlen(name), &member) != PATH_FOUND ||
           read_word(python, base + member.offset, value);
}

static bool note_tokens(struct python *python, struct thread *thread, struct address_map *owners)
{
    struct shape shape = python->layout->thread_state.shape;
    address_t token = 0;
    address_t dict = 0;
    if (!read_member(python, thread->state, shape, "threading_local_key", &token) ||
        !read_member(python, thread->state, shape, "dict", &dict))
        return false;
    if (token)
        return address_map_put(owners, token, thread);
    if (!dict)
        return true;
    struct dict_cursor cursor;
    if (!dict_open(python, dict, &cursor))
        return false;
    for (struct dict_entry entry; dict_next(&cursor, &entry);)
        if (!address_map_put(owners, entry.value, thread))
            return false;
    return !cursor.failed;
}

bool thread_dicts_find(struct python *python, struct object object, struct thread_dicts *found)
{
    const struct layout *layout = python->layout;
    address_t by_token = 0;
    address_t by_reference = 0;
    if (object.type->kind_id != KIND_THREAD_LOCAL)
        return true;
    if (!read_member(python, object.address, layout->thread_local.shape, "localdicts", &by_token) ||
        !read_member(python, object.address, layout->thread_local.shape, "dummies", &by_reference))
        return false;
    if (!by_token && !by_reference)
        return true;

    CLEANUP(address_map_free) struct address_map owners = {0};
    struct dict_cursor cursor;
    if (!thread_list_make(python, &found->threads) ||
        !dict_open(python, by_token ? by_token : by_reference, &cursor))
        return false;
    vector_for_each (thread, &found->threads.threads)
        if (!note_tokens(python, thread, &owners))
            return false;
    for (struct dict_entry entry; dict_next(&cursor, &entry);) {
        address_t token = entry.key;
        if (!by_token && !read_field(python, entry.key, layout->weak_reference.referent, &token))
            return false;
        struct thread_dict added = {entry.value, address_map_get(&owners, token)};
        if (!vector_push(&found->dicts, added))
            return false;
    }
    return !cursor.failed;
}

void thread_dicts_free(struct thread_dicts *found)
{
    vector_free(&found->dicts);
    thread_list_free(&found->threads);
}
