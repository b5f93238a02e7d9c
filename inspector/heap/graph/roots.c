#include "heap/graph/roots.h"

#include "heap/graph/greenlet_frames.h"
#include "heap/graph/interned.h"
#include "heap/graph/signal_handlers.h"
#include "object/dict.h"
#include "object/string.h"
#include "runtime/locals.h"
#include "runtime/state_references.h"

struct listing {
    struct python *python;
    root_list *roots;
    enum root_kind kind;
    const char *owner;         /* "thread 4712" */
    const char *locals_prefix; /* "@4712/2:", for a frame that has a level */
    address_t thread;
    address_t globals;
};

bool root_name_local(struct root *root, const struct text *name, struct arena *arena)
{
    return (root->name = text_keep(name, arena)) &&
           (root->pattern = arena_printf(arena, "@*%s", strchr(root->name, '/')));
}

static bool add(struct listing *listing, struct root root, const struct text *name)
{
    struct arena *arena = &listing->python->arena;
    return (root.kind == ROOT_LOCAL ? root_name_local(&root, name, arena)
                                    : (root.name = text_keep(name, arena)) != NULL) &&
           vector_push(listing->roots, root);
}

static bool add_child(struct child_visitor *visitor, const struct child *child)
{
    struct listing *listing = visitor->context;
    struct root root = {listing->kind,       child->object,   NULL,
                        !child->is_borrowed, listing->thread, .globals = listing->globals};
    SCOPED_TEXT(name);
    if (child->via == VIA_LOCAL && listing->locals_prefix) {
        root.kind = ROOT_LOCAL;
        text_append(&name, listing->locals_prefix);
        if (!string_append(listing->python, child->key, &name))
            return false;
    } else {
        text_printf(&name, "<%s of %s>", child->name ? child->name : "variable", listing->owner);
    }
    return add(listing, root, &name);
}

/* A frame or generator object counts the references that it holds. They are roots all the same,
 * because they start short paths. */
static bool add_frame(struct listing *listing, const struct frame *frame)
{
    size_t first = listing->roots->count;
    struct child_visitor visitor = {.visit = add_child, .context = listing};
    listing->globals = frame->globals;
    bool visited = frame_visit_references(listing->python, frame, &visitor);

    for (size_t i = first; (frame->holder || frame->is_leaving) && i < listing->roots->count; i++)
        listing->roots->items[i].is_counted = false;
    struct child holder = {
        .via = VIA_FIELD, .name = "frame", .object = frame->holder, .is_borrowed = true};
    return visited && (!frame->holder || add_child(&visitor, &holder));
}

static bool note_damage(struct heap *heap, const char *damage)
{
    if (damage)
        error_set(ERROR_CORRUPT, 0, "%s", damage);
    return !damage || heap_recover(heap);
}

/* A thread that is switching greenlets still leads to frames that a suspended greenlet owns or,
 * once its C stack has been replaced, to nothing sound. */
static bool drop_suspended_frames(struct heap *heap, const struct thread *thread,
                                  struct stack *stack)
{
    CLEANUP(vector_free) greenlet_frame_list suspended = {0};
    if (thread->is_attached && !greenlet_frames_list(heap, &suspended))
        return false;
    bool is_switching = false;
    if (suspended.count && stack->damage && !greenlet_switch_find(heap, &is_switching))
        return false;
    if (is_switching)
        stack_free(stack);
    /* The search for objects cannot tell yet. Whatever needs the roots lists them again. */
    if (thread->is_attached && !heap->census.count)
        stack->damage = NULL;
    size_t kept = 0;
    vector_for_each (frame, &stack->frames) {
        const struct greenlet_frame *found =
            vector_last_at_most(&suspended, address, frame->address);
        if (found && found->address == frame->address)
            stack->damage = NULL;
        else
            stack->frames.items[kept++] = *frame;
    }
    stack->frames.count = kept;
    return true;
}

static bool add_thread(struct heap *heap, const struct thread *thread, root_list *roots)
{
    CLEANUP(stack_free) struct stack stack = {0};
    SCOPED_TEXT(owner);
    SCOPED_TEXT(prefix);
    text_append(&owner, "thread ");
    thread_format(&owner, thread);
    struct listing listing = {heap->python, roots, ROOT_THREAD, text_string(&owner),
                              .thread = thread->state};
    struct child_visitor visitor = {.visit = add_child, .context = &listing};
    if (!stack_read(heap->python, thread, &stack) || !drop_suspended_frames(heap, thread, &stack) ||
        !note_damage(heap, stack.damage) ||
        !(thread_state_visit_references(heap->python, thread->state, &visitor) ||
          heap_recover(heap)))
        return false;
    vector_for_each (frame, &stack.hidden) {
        if (!add_frame(&listing, frame) && !heap_recover_object(heap))
            return false;
    }
    for (size_t level = 0; level < stack.frames.count; level++) {
        text_truncate(&prefix, 0);
        locals_format(&prefix, thread, level);
        listing.locals_prefix = text_string(&prefix);
        if (!add_frame(&listing, &stack.frames.items[level]) && !heap_recover(heap))
            return false;
    }
    return true;
}

static bool add_modules(struct python *python, root_list *roots)
{
    struct listing listing = {.python = python, .roots = roots};
    size_t first = roots->count;
    address_t table = 0;
    struct dict_cursor cursor;
    if (python->interpreter &&
        !read_field(python, python->interpreter, python->layout->interpreter_state.modules, &table))
        return false;
    if (!table || table == python->none)
        return true;
    if (!dict_open(python, table, &cursor))
        return false;
    for (struct dict_entry entry; dict_next(&cursor, &entry);) {
        SCOPED_TEXT(name);
        if (entry.value == python->none || !string_append(python, entry.key, &name))
            continue;
        if (!add(&listing, (struct root){.kind = ROOT_MODULE, .object = entry.value}, &name))
            return false;
        if (text_equals(&name, "__main__")) {
            struct root main = roots->items[roots->count - 1];
            memmove(roots->items + first + 1, roots->items + first,
                    (roots->count - 1 - first) * sizeof main);
            roots->items[first] = main;
        }
    }
    return !cursor.failed;
}

static bool add_signal_handlers(struct heap *heap, root_list *roots)
{
    address_t handlers[SIGNAL_COUNT];
    signal_handlers_find(heap, handlers);
    for (int number = 1; number < SIGNAL_COUNT; number++) {
        struct root root = {ROOT_INTERPRETER, handlers[number], .is_counted = true};
        if (root.object &&
            !((root.name = arena_printf(&heap->python->arena, "<handler of signal %d>", number)) &&
              vector_push(roots, root)))
            return false;
    }
    return true;
}

/* Several interpreters may share one table. */
static bool add_interned(struct heap *heap, address_t dict, const char *owner, root_list *roots)
{
    vector_for_each (root, roots) {
        if (root->object == dict)
            return true;
    }
    const char *name = arena_printf(&heap->python->arena, "<interned strings of %s>", owner);
    return !dict || (name && vector_push(roots, (struct root){ROOT_INTERPRETER, dict, name,
                                                              .is_counted = true}));
}

bool roots_list(struct heap *heap, root_list *roots)
{
    struct python *python = heap->python;
    CLEANUP(thread_list_free) struct thread_list list = {0};
    if (!(add_modules(python, roots) || heap_recover(heap)) || !thread_list_make(python, &list) ||
        !note_damage(heap, list.damage))
        return false;
    vector_for_each (thread, &list.threads) {
        if (!add_thread(heap, thread, roots))
            return false;
    }
    vector_for_each (interpreter, &list.interpreters) {
        SCOPED_TEXT(owner);
        text_printf(&owner, "interpreter %" PRId64, interpreter->id);
        struct listing listing = {python, roots, ROOT_INTERPRETER, .owner = text_string(&owner)};
        struct child_visitor visitor = {.visit = add_child, .context = &listing};
        if (!interpreter_visit_references(python, interpreter->address, &visitor) &&
            !heap_recover(heap))
            return false;
        address_t interned = interned_find(heap, interpreter->address, !interpreter->id);
        if (!add_interned(heap, interned, listing.owner, roots))
            return false;
    }
    return add_signal_handlers(heap, roots);
}
