#include "heap/groups/by_module.h"

#include "heap/declared_word.h"
#include "heap/groups/by_type.h"
#include "heap/size.h"
#include "object/dict.h"
#include "object/frames/generator.h"
#include "object/string.h"

/* Cuts a dotted name down to its first part, and returns that package's group. Even the group for
 * no package is found under the lock, since another worker may be moving the list. */
static struct node_group *add_package(struct membership *membership, struct worker *worker,
                                      struct text *name)
{
    text_truncate(name, strcspn(text_string(name), "."));
    if (!name->length)
        return text_check(name) ? membership_add(membership, NO_GROUP, (struct node_group){0})
                                : NULL;
    return membership_add_named(membership, worker, name,
                                (struct node_group){.kind = GROUP_MODULE, .member = "module"});
}

static struct node_group *package_of_globals(struct membership *membership, struct worker *worker,
                                             address_t globals)
{
    struct python *python = worker->python;
    SCOPED_TEXT(name);
    struct dict_entry entry;
    struct object string;
    bool is_read =
        dict_find(python, globals, "__name__", &entry) &&
        (!entry.value || (object_open(python, entry.value, &string) &&
                          (!is_string(string) || string_append(python, entry.value, &name))));
    return is_read || heap_recover_object(worker->heap) ? add_package(membership, worker, &name)
                                                        : NULL;
}

static struct node_group *package_of_class(struct membership *membership, struct worker *worker,
                                           address_t class)
{
    SCOPED_TEXT(name);
    const char *dotted = tally_name(worker->python, &(struct tally){.class = class});
    if (strchr(dotted, '.'))
        text_append(&name, dotted);
    return add_package(membership, worker, &name);
}

/* Finds the globals of a module, a function or a frame; 0 for any other object. */
static bool read_globals(struct python *python, struct object object, address_t *globals)
{
    const struct layout *layout = python->layout;
    struct generator generator = {0};
    bool is_read = true;
    if (object.type->kind_id == KIND_MODULE)
        return read_field(python, object.address, layout->module.dict, globals);
    if (object.type->kind_id == KIND_FUNCTION)
        generator.frame.globals =
            declared_word(python, layout->function.shape, object.address, "func_globals");
    else if (object.type->kind_id == KIND_FRAME)
        is_read = frame_open_object(python, object.address, &generator.frame);
    else if (is_generator(object))
        is_read = generator_open(python, object.address, &generator);
    *globals = is_read ? generator.frame.globals : 0;
    return is_read;
}

static bool place_object(struct worker *worker, const struct heap_object *found, void *context)
{
    struct membership *membership = context;
    struct object object = found->object;
    address_t globals = 0;
    struct node_group *group = NULL;
    if (!read_globals(worker->python, object, &globals) && !heap_recover_object(worker->heap))
        return false;
    if (globals)
        group = membership_find(membership, worker, globals, package_of_globals);
    else if (is_class(object))
        group = membership_find(membership, worker, object.address, package_of_class);
    else if (!is_generic_type(object.type))
        group = membership_find(membership, worker, class_address_of(worker->python, found),
                                package_of_class);
    else
        return true;
    if (!group)
        return false;
    membership->by_id[found->id] = group->index;
    if (object.type->kind_id == KIND_MODULE) {
        object_id dict = object_set_id(worker->heap->objects, globals);
        __atomic_fetch_add(&group->count, 1, __ATOMIC_RELAXED);
        if (dict)
            __atomic_store_n(&membership->by_id[dict], group->index, __ATOMIC_RELAXED);
    }
    return true;
}

bool group_by_module(struct membership *membership)
{
    const struct graph *graph = membership->graph;
    vector_for_each (root, &membership->roots) {
        const struct node_group *group =
            membership_find(membership, graph->heap->workers, root->globals, package_of_globals);
        if (!group)
            return false;
        membership->by_root[root - membership->roots.items] = group->index;
    }
    return heap_visit_all(graph->heap, "grouping objects", place_object, membership);
}
