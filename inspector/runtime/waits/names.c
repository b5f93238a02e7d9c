/*
 * The code that waits has reached the object itself. So the search compares every reference that it
 * meets, but follows only the names that this code uses, and the objects that are in its variables.
 */
#include "runtime/waits/names.h"

#include "object/dict.h"
#include "object/string.h"
#include "object/text/repr.h"
#include "runtime/locals.h"
#include "runtime/modules.h"
#include "runtime/waits/library.h"
#include "runtime/waits/peek.h"

enum {
    MOST_OBJECTS = 256, /* for which a path is sought */
    MOST_DEADLOCKED = 4096,
    MOST_CALLERS = 6,  /* of each wait, whose names and variables guide the search */
    MOST_STEPS = 4,    /* in a path */
    MOST_OPENED = 512, /* objects, in the search from modules */
    MOST_OPENED_FROM_VARIABLES = 64,
    MOST_MODULES = 4096,
    MOST_ITEMS = 1024,      /* of one container that are compared */
    MOST_OPENED_ITEMS = 32, /* and that are looked into without another reason */
    MOST_KEY_BYTES = 60,
};

#define NO_PARENT SIZE_MAX

struct node {
    address_t object;
    size_t parent;
    unsigned steps;
    bool is_namespace; /* a dict whose keys are attributes */
    struct child
        child; /* how the parent refers to it; a root has only the name that starts paths */
};

struct name {
    const char *path; /* NULL while the object is sought */
};

struct search {
    struct python *python;
    struct arena *arena;
    struct frame_reader *reader;
    struct address_map names; /* by object */
    size_t unnamed_count;
    struct address_map guides; /* the strings and the objects that are worth following */
    struct address_map seen;
    VECTOR(struct node) nodes;
    size_t current;
    size_t item_count; /* of the current node, so far */
    bool is_in_namespace;
    bool has_failed;
    address_t last_globals; /* neighbouring frames mostly share them */
    bool last_is_library;
};

static void search_free(struct search *search)
{
    address_map_free(&search->names);
    address_map_free(&search->guides);
    address_map_free(&search->seen);
    vector_free(&search->nodes);
}

static void append_path(struct search *search, const struct node *node, struct text *out)
{
    CLEANUP(repr_free) struct repr key = {0};
    const struct child *child = &node->child;
    if (node->parent != NO_PARENT)
        append_path(search, &search->nodes.items[node->parent], out);
    if (node->parent != NO_PARENT && child->via == VIA_ATTRIBUTE)
        text_append_char(out, '.');
    if (child->name)
        text_append(out, child->name);
    else if (child->via == VIA_INDEX)
        text_printf(out, "[%" PRIu64 "]", child->index);
    else if (child->via == VIA_ATTRIBUTE)
        out->failed |= !string_append(search->python, child->key, out);
    else if (repr_make(search->python, child->key, (struct repr_budget){.bytes = MOST_KEY_BYTES},
                       &key))
        text_printf(out, "[%s]", text_string(&key.text));
}

/* A key may have no literal, and a property may hide an attribute. */
static bool leads_to(struct python *python, const char *path, const struct node *root,
                     address_t object)
{
    struct path_end end;
    bool is_followed = path[0] == LOCAL_PATH_MARK
                           ? path_follow(python, root->object, path, strlen(root->child.name), &end)
                           : modules_follow_path(python, path, &end);
    return is_followed && end.value.object == object;
}

static bool try_name(struct search *search, const struct node *node)
{
    SCOPED_TEXT(path);
    struct name *name = address_map_get(&search->names, node->object);
    if (!name || name->path)
        return true;
    const struct node *root = node;
    while (root->parent != NO_PARENT)
        root = &search->nodes.items[root->parent];
    append_path(search, node, &path);
    if (path.failed || !leads_to(search->python, text_string(&path), root, node->object))
        return true;
    search->unnamed_count--;
    return (name->path = text_keep(&path, search->arena));
}

static bool enqueue(struct search *search, struct node node)
{
    return node.steps >= MOST_STEPS || address_map_get(&search->seen, node.object) ||
           (address_map_put(&search->seen, node.object, search) &&
            vector_push(&search->nodes, node));
}

static bool add_globals(struct search *search, address_t globals)
{
    if (!globals || address_map_get(&search->seen, globals))
        return true;
    address_t name = peek_item(search->python, globals, "__name__");
    struct node root = {globals, NO_PARENT, .is_namespace = true,
                        .child.name = peek_text(search->python, name, search->arena)};
    return !root.child.name || enqueue(search, root);
}

/* Code names the library to make its locks, and not to reach them. */
static bool add_module(struct search *search, address_t module)
{
    address_t globals = peek_field(search->python, module, search->python->layout->module.dict);
    return library_has_globals(search->python, globals) || add_globals(search, globals);
}

static bool visit(struct child_visitor *visitor, const struct child *child);

static void visit_children(struct search *search, address_t address, bool is_namespace)
{
    struct object object;
    bool was_in_namespace = search->is_in_namespace;
    search->is_in_namespace = is_namespace;
    if (object_open(search->python, address, &object))
        object_visit_children(search->python, object,
                              &(struct child_visitor){.visit = visit, .context = search});
    search->is_in_namespace = was_in_namespace;
}

static bool visit(struct child_visitor *visitor, const struct child *child)
{
    struct search *search = visitor->context;
    struct node node = {child->object, search->current,
                        search->nodes.items[search->current].steps + 1, false, *child};
    if (search->is_in_namespace && child->via == VIA_KEY)
        node.child.via = VIA_ATTRIBUTE;
    if (child->name && strcmp(child->name, "__dict__") == 0) {
        if (!search->is_in_namespace)
            visit_children(search, child->object, true);
        return !search->has_failed;
    }
    bool is_item = node.child.via == VIA_INDEX || node.child.via == VIA_KEY;
    if (!is_item && node.child.via != VIA_ATTRIBUTE)
        return true;
    search->item_count += is_item;
    bool is_followed = address_map_get(&search->guides, child->object) ||
                       (is_item ? search->item_count <= MOST_OPENED_ITEMS
                                : child->name || address_map_get(&search->guides, child->key));
    search->has_failed = !try_name(search, &node) || (is_followed && !enqueue(search, node));
    return !search->has_failed && search->unnamed_count && search->item_count < MOST_ITEMS;
}

/* Goes on breadth first with the nodes that have not been opened. */
static bool explore(struct search *search, size_t most)
{
    struct python *python = search->python;
    for (size_t end = search->current + most;
         search->unnamed_count && search->current < min_u64(end, search->nodes.count);
         search->current++) {
        const struct node *node = &search->nodes.items[search->current];
        const struct type *type = peek_type(python, node->object);
        enum kind_id kind = type ? type->kind_id : KIND_FUNCTION;
        search->item_count = 0;
        if (kind == KIND_MODULE)
            search->has_failed = !add_module(search, node->object);
        else if (kind != KIND_FUNCTION && kind != KIND_C_FUNCTION && kind != KIND_FRAME)
            visit_children(search, node->object, node->is_namespace);
        if (search->has_failed)
            return false;
    }
    search->current = search->nodes.count;
    return true;
}

struct guide_frame {
    const struct stack_owner *owner;
    struct stack_frame described; /* with its variables */
    address_t code;
    address_t globals;
};

static bool is_library_frame(struct search *search, address_t globals)
{
    if (globals != search->last_globals)
        search->last_is_library = library_has_globals(search->python, globals);
    search->last_globals = globals;
    return search->last_is_library;
}

/* Calls `take` for the program's frames that are nearest to the wait, or for the library's in it.
 */
static bool each_frame(struct search *search, const struct stack_owner *owner, bool is_inside,
                       bool (*take)(struct search *, const struct guide_frame *))
{
    vector_for_each (described, &owner->frames) {
        struct frame frame;
        if (described->level >= owner->wait.level + MOST_CALLERS)
            break;
        if (!described->address || is_inside != (described->level < owner->wait.level) ||
            !frame_open(search->python, described->address, &frame) ||
            (!is_inside && is_library_frame(search, frame.globals)))
            continue;
        struct guide_frame guide = {owner, *described, frame.code, frame.globals};
        if ((!described->locals &&
             !frame_reader_add_locals(search->reader, &frame, &guide.described)) ||
            !take(search, &guide))
            return false;
    }
    return true;
}

static bool add_guides(struct search *search, const struct guide_frame *frame)
{
    const struct wait *wait = &frame->owner->wait;
    for (size_t i = 0; i < frame->described.local_count; i++) {
        if (!address_map_put(&search->guides, frame->described.locals[i].value, search))
            return false;
    }
    /* Only a lock may be a global of the library itself, as logging's is. */
    if ((frame->described.level < wait->level && wait->kind != WAIT_LOCK) ||
        address_map_get(&search->guides, frame->code))
        return true;
    struct name_run names = peek_used_names(search->python, frame->code);
    for (uint64_t i = 0; i < names.count; i++) {
        address_t name = peek_word(search->python, names.items + i * WORD);
        if (!address_map_put(&search->guides, name, search))
            return false;
    }
    return address_map_put(&search->guides, frame->code, search) &&
           add_globals(search, frame->globals);
}

static bool is_unnamed(const struct search *search, const struct stack_owner *owner)
{
    const struct name *name = address_map_get(&search->names, owner->wait.object);
    return name && !name->path;
}

static bool add_variables(struct search *search, const struct guide_frame *frame)
{
    SCOPED_TEXT(start);
    if (frame->owner->kind == STACK_OF_THREAD)
        locals_format(&start, frame->owner->thread.state, frame->described.level);
    else
        locals_format_task(&start, frame->owner->address, frame->owner->name,
                           frame->described.level);
    for (size_t i = 0; i < frame->described.local_count && search->unnamed_count; i++) {
        const struct frame_local *local = &frame->described.locals[i];
        struct node root = {
            local->value, NO_PARENT,
            .child.name = arena_printf(search->arena, "%s%s", text_string(&start), local->name)};
        if (!root.child.name || !try_name(search, &root) || !enqueue(search, root))
            return false;
    }
    return true;
}

/* A deadlock is worth a look at the globals of every module, and any other wait at __main__'s. */
static bool add_modules(struct search *search, bool wants_all)
{
    struct python *python = search->python;
    struct dict_cursor cursor;
    struct dict_entry entry;
    address_t modules =
        peek_field(python, python->interpreter, python->layout->interpreter_state.modules);
    if (!wants_all)
        return enqueue(search,
                       (struct node){peek_item(python, modules, "__main__"), .parent = NO_PARENT});
    if (!dict_open(python, modules, &cursor))
        return true;
    for (size_t count = 0; count < MOST_MODULES && dict_next(&cursor, &entry); count++) {
        if (is_exactly(python, entry.value, KIND_MODULE) &&
            !add_globals(search, peek_field(python, entry.value, python->layout->module.dict)))
            return false;
    }
    return true;
}

typedef VECTOR(const struct stack_owner *) waiter_list;

/* Takes one waiter for each object. */
static bool choose_waiters(struct search *search, const struct stack_snapshot *snapshot,
                           bool in_deadlock, waiter_list *waiters)
{
    vector_for_each (owner, &snapshot->owners) {
        const struct wait *wait = &owner->wait;
        if (!(in_deadlock ? owner->deadlock != NULL : owner->is_shown) || !wait->object ||
            wait->kind == WAIT_TASK || waiters->count == MOST_OBJECTS ||
            address_map_get(&search->names, wait->object))
            continue;
        struct name *name = arena_alloc(search->arena, 1, sizeof *name);
        if (!name || !address_map_put(&search->names, wait->object, name) ||
            !vector_push(waiters, owner))
            return false;
        search->unnamed_count++;
    }
    return true;
}

static bool search_modules(struct search *search, const waiter_list *waiters)
{
    vector_for_each (waiter, waiters) {
        if (!each_frame(search, *waiter, false, add_guides) ||
            !each_frame(search, *waiter, true, add_guides))
            return false;
    }
    if (!add_modules(search, false) || !explore(search, MOST_OPENED))
        return false;
    vector_for_each (waiter, waiters) {
        if ((*waiter)->deadlock && is_unnamed(search, *waiter))
            return add_modules(search, true) && explore(search, MOST_MODULES + MOST_OPENED);
    }
    return true;
}

/* Each owner gets a path through its own frames, so this search looks for one object at a time. */
static bool search_variables(struct search *search, struct stack_owner *owner)
{
    struct name name = {0};
    address_map_free(&search->names);
    address_map_free(&search->seen);
    search->nodes.count = search->current = 0;
    search->unnamed_count = 1;
    if (!address_map_put(&search->names, owner->wait.object, &name))
        return false;
    for (int is_inside = 0; is_inside < 2 && !name.path; is_inside++) {
        if (!each_frame(search, owner, is_inside, add_variables) ||
            !explore(search, MOST_OPENED_FROM_VARIABLES))
            return false;
    }
    owner->wait.expression = name.path;
    return true;
}

bool waits_find_names(struct stack_snapshot *snapshot)
{
    CLEANUP(search_free)
    struct search search = {snapshot->reader.python, &snapshot->reader.arena,
                            .reader = &snapshot->reader};
    CLEANUP(vector_free) waiter_list waiters = {0};
    if (!choose_waiters(&search, snapshot, true, &waiters) ||
        !choose_waiters(&search, snapshot, false, &waiters))
        return false;
    if (!waiters.count)
        return true;
    if (!search_modules(&search, &waiters))
        return false;
    vector_for_each (owner, &snapshot->owners) {
        const struct name *name = address_map_get(&search.names, owner->wait.object);
        if (name && name->path)
            owner->wait.expression = name->path;
    }
    size_t count = 0;
    vector_for_each (owner, &snapshot->owners) {
        if (owner->wait.object && !owner->wait.expression && owner->wait.kind != WAIT_TASK &&
            (owner->is_shown || owner->deadlock) &&
            (count++ < MOST_OBJECTS || (owner->deadlock && count < MOST_DEADLOCKED)) &&
            !search_variables(&search, owner))
            return false;
    }
    return true;
}
