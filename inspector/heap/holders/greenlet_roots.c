#include "heap/holders/greenlet_roots.h"

#include "heap/instances.h"
#include "object/libraries/greenlet.h"
#include "object/string.h"
#include "runtime/locals.h"

struct listing {
    struct python *python;
    root_list *roots;
    address_t greenlet;
    size_t level;
    address_t globals;
};

static bool add_variable(struct child_visitor *visitor, const struct child *child)
{
    const struct listing *listing = visitor->context;
    struct root root = {ROOT_LOCAL, child->object, .globals = listing->globals};
    if (child->via != VIA_LOCAL || child->object == listing->greenlet)
        return true;
    SCOPED_TEXT(name);
    locals_format_task(&name, listing->greenlet, NULL, listing->level);
    return string_append(listing->python, child->key, &name) &&
           (root.name = text_keep(&name, &listing->python->arena)) &&
           (root.pattern = arena_printf(&listing->python->arena, "@*%s", strchr(root.name, '/'))) &&
           vector_push(listing->roots, root);
}

static bool add_greenlet(struct listing *listing)
{
    struct child_visitor visitor = {.visit = add_variable, .context = listing};
    struct object object;
    struct greenlet greenlet;
    struct greenlet_walk walk = {0};
    if (!object_open(listing->python, listing->greenlet, &object) ||
        !greenlet_open(listing->python, object, &greenlet))
        return false;
    for (; greenlet_next_frame(listing->python, &greenlet, &walk); listing->level++) {
        listing->globals = walk.frame.globals;
        if (!walk.frame.address)
            return true;
        if (!frame_visit_references(listing->python, &walk.frame, &visitor))
            return false;
    }
    return false;
}

bool greenlet_roots_list(struct heap *heap, root_list *roots)
{
    CLEANUP(vector_free) address_list greenlets = {0};
    if (!instances_list_by_type(heap, is_greenlet_type, &greenlets) && !error_is_damage())
        return false;
    vector_for_each (greenlet, &greenlets) {
        if (!add_greenlet(&(struct listing){heap->python, roots, .greenlet = *greenlet}) &&
            !heap_recover_object(heap))
            return false;
    }
    return true;
}
