/* Finds the objects that are compiled into the interpreter and its extensions. */
#include "heap/recognize.h"
#include "heap/search/search.h"
#include "heap/size.h"
#include "target/modules/module.h"

/* Before 3.8 the small ints are a static array with ordinary counts. */
static bool is_in_array(struct worker *worker, const struct heap_object *found)
{
    const struct layout *layout = worker->python->layout;
    uint32_t size = layout->integer.shape.size;
    const uint8_t *before =
        extents_peek(&worker->heap->map.extents, found->object.address - size, 3 * size);
    return before && (recognize_header(worker, before) == found->profile ||
                      recognize_header(worker, before + 2 * size) == found->profile);
}

/* A variable that points to a type, after one that holds a number, looks like an object too. */
static bool is_certain(struct worker *worker, const struct heap_object *found)
{
    struct python *python = worker->python;
    enum kind_id kind = found->object.type->kind_id;
    struct refcount refcount = heap_refcount(python, found);
    if (kind == KIND_TYPE) {
        const struct type *type = type_at(python, found->object.address);
        return type && !(type->flags & TYPE_FLAG_HEAP) &&
               (type->flags & TYPE_FLAG_READY ||
                (type->basicsize &&
                 target_module_at(python->target,
                                  view_get(type->view, python->layout->type.name))));
    }
    if (strcmp(found->object.type->c_name, "moduledef") == 0 ||
        (kind == KIND_INTEGER && is_in_array(worker, found)))
        return true;
    bool is_constant = has_characters(found->object) || kind == KIND_INTEGER ||
                       kind == KIND_TUPLE || strcmp(found->object.type->c_name, "code") == 0;
    return is_constant && !found->profile->owns_type &&
           (python->features.immortal_objects ? refcount.immortal
                                              : refcount.count >= LOWEST_STATIC_REFCOUNT &&
                                                    refcount.count < 2 * LOWEST_STATIC_REFCOUNT);
}

/* Moves `*at` past the word there, or past the object that starts there. */
static bool search_word(struct search *search, const struct window *window, address_t *at)
{
    struct worker *worker = search->worker;
    struct heap_object found = {.header = window->bytes + (*at - window->start)};
    uint64_t size = 0;
    found.profile = recognize_header(worker, found.header);
    found.object = (struct object){*at, found.profile ? found.profile->type : NULL};
    *at += WORD;
    if (!found.profile || !is_certain(worker, &found) ||
        !size_in_block(worker->python, &found, &size) ||
        !extents_peek(&worker->heap->map.extents, found.object.address,
                      size - found.profile->prefix))
        return true;
    *at = max_u64(*at, found.object.address + (size - found.profile->prefix) / WORD * WORD);
    return object_set_has(worker->heap->objects, found.object.address) ||
           search_add(search, &found, size);
}

static bool search_data(struct window data, void *context)
{
    struct search *search = context;
    uint32_t header_size = search->worker->python->layout->object.shape.size;
    for (address_t at = data.start; at + header_size <= data.start + data.size;) {
        if (!search_word(search, &data, &at))
            return false;
    }
    return true;
}

bool search_statics(struct search *search)
{
    struct heap *heap = search->worker->heap;
    return allocator_visit_statics(heap->python->target, &heap->map, search_data, search);
}
