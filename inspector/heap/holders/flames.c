#include "heap/holders/flames.h"

#include "heap/holders/graph_walk.h"

enum {
    PLAIN_NESTING = 16,     /* the depth from which containers in containers count as repeats */
    KEY_WORTH_FLAME = 1000, /* a key keeps its own flame from this fraction of the heap on */
    REPORT_EVERY = 1 << 18,
};

static const char shared[] = "(shared)";

/* How an object's flame stands on its dominator's. Like objects have the same. */
struct footing {
    const char *group;  /* a flame in between, or NULL */
    const char *module; /* one more on that, or NULL */
    const char *text;   /* NULL for a __dict__, which is a part of its owner */
    bool is_item;
    bool is_on_ground;
    uint32_t index;
};

struct builder {
    const struct retention *retention;
    struct labeler *labeler;
    flame_list *flames;
    struct shortest_paths shortest;
    uint32_t *by_id; /* the index of its footing; once it is placed, of its flame */
    uint32_t placed;
    VECTOR(const struct footing *) footings;
    struct address_map known_footings;
    struct address_map known_flames;
    const char *holder_name; /* of the holder that is being visited, once it is needed */
    struct arena arena;
};

static void builder_free(struct builder *builder)
{
    shortest_paths_free(&builder->shortest);
    free(builder->by_id);
    vector_free(&builder->footings);
    address_map_free(&builder->known_footings);
    address_map_free(&builder->known_flames);
    arena_free(&builder->arena);
}

/* Texts are the labeler's, so their addresses stand for them. */
static uint64_t mix(uint64_t hash, const char *text)
{
    return hash_mix(hash, (uintptr_t)text);
}

static const struct footing *add_footing(struct builder *builder, uint64_t key,
                                         struct footing footing)
{
    footing.index = (uint32_t)builder->footings.count;
    struct footing *kept = arena_copy(&builder->arena, &footing, sizeof footing);
    return kept && vector_push(&builder->footings, kept) &&
                   address_map_put(&builder->known_footings, key, kept)
               ? kept
               : NULL;
}

/* Its text is the prefix, the label if there is one, and the class in brackets. */
static bool set_footing(struct builder *builder, const struct heap_object *found,
                        struct footing footing, const char *prefix, const struct label *label)
{
    const char *class = label_class(builder->labeler, found);
    if (!class)
        return false;
    uint64_t key = mix(mix(mix(label ? label->kind + 1 : 0, footing.group), prefix), class);
    key = mix(mix(key, footing.module), label ? label->text : NULL);
    const struct footing *known = address_map_get(&builder->known_footings, key);
    if (!known) {
        SCOPED_TEXT(text);
        text_append(&text, prefix);
        if (label)
            label_append(label, &text);
        if (label && label->kind == LABEL_INFERRED)
            text_append(&text, " inferred");
        text_printf(&text, text.length ? " (%s)" : "(%s)", class);
        if (!(footing.text = labeler_keep(builder->labeler, &text)) ||
            !(known = add_footing(builder, key, footing)))
            return false;
    }
    builder->by_id[found->id] = known->index;
    return true;
}

/* What a shared object's label starts with: the module or class that its holder is, or is of. */
static const char *name_holder(struct builder *builder, const struct heap_object *holder)
{
    struct labeler *labeler = builder->labeler;
    struct heap_object owner = *holder;
    SCOPED_TEXT(name);
    if (labeler->owners[holder->id] &&
        !heap_object_by_id(labeler->heap, labeler->owners[holder->id], &owner))
        return NULL;
    if (!label_append_name(labeler, owner.object, &name))
        return NULL;
    return name.length ? labeler_keep(labeler, &name) : label_class(labeler, &owner);
}

/* Most of a large program's code is shared among all roots. Modules make that readable. */
static const char *find_module(const struct shortest_paths *shortest, object_id id)
{
    for (unsigned steps = 0; steps < MAX_FLAME_DEPTH && shortest->holder[id] != id; steps++)
        id = shortest->holder[id];
    const struct root *root = address_map_get(&shortest->named_roots, id);
    return root && root->kind == ROOT_MODULE ? root->name : NULL;
}

static bool label_edge(struct builder *builder, const struct heap_object *holder,
                       const struct reference *reference, object_id target, struct label *label)
{
    struct labeler *labeler = builder->labeler;
    if (!label_reference(labeler, holder, reference, label))
        return false;
    if (label->kind == LABEL_KEY &&
        retention_of(builder->retention, target) >= labeler->heap->bytes / KEY_WORTH_FLAME)
        return (label->text = labeler_keep(labeler, &labeler->latest));
    label_generalize(label);
    return true;
}

/* An object is named after the last step of the path that `why` gives. */
static bool name_target(void *context, const struct heap_object *holder,
                        const struct reference *reference, object_id target)
{
    struct builder *builder = context;
    const struct dominators *tree = &builder->retention->tree;
    struct heap_object found = {.id = target};
    struct label label;
    if (builder->by_id[target] || builder->shortest.holder[target] != holder->id ||
        target == holder->id)
        return true;
    bool is_shared = dominators_above(tree, target) != tree->rank[holder->id];
    if (!is_shared && builder->labeler->owners[target] == holder->id)
        return true;
    if (is_shared && !builder->holder_name &&
        !(builder->holder_name = name_holder(builder, holder)))
        return false;
    if (!heap_object_open(builder->labeler->heap->workers, reference->target, &found) ||
        !label_edge(builder, holder, reference, target, &label))
        return false;
    struct footing footing = {.group = is_shared ? shared : NULL,
                              .is_item = label.kind == LABEL_ITEM};
    if (!dominators_above(tree, target))
        footing.module = find_module(&builder->shortest, holder->id);
    return set_footing(builder, &found, footing, is_shared ? builder->holder_name : "", &label);
}

static bool name_object(struct worker *worker, const struct heap_object *found, void *context)
{
    (void)worker;
    struct builder *builder = context;
    builder->holder_name = NULL;
    if (builder->shortest.holder[found->id] == found->id) {
        struct root root = shortest_paths_root(&builder->shortest, found->id);
        struct footing footing = {.group = root.kind == ROOT_MODULE ? NULL : label_roots(root.kind),
                                  .is_on_ground = true};
        if (!set_footing(builder, found, footing, root.name ? root.name : "", NULL))
            return false;
    }
    return graph_walk_edges(builder->retention->graph, found, name_target, builder);
}

/* A module's functions hold its globals too, and yet those are the module's to any reader. */
static void join_modules(struct builder *builder)
{
    for (object_id id = 1; id <= builder->labeler->heap->objects->count; id++) {
        object_id owner = builder->labeler->owners[id];
        const struct footing *footing = builder->footings.items[builder->by_id[owner]];
        if (footing->is_on_ground && !footing->group)
            builder->by_id[id] = footing->index;
    }
}

/* The flame below that has this text already, as in a linked list or a tree; or 0. */
static uint32_t find_repeat(const flame_list *flames, uint32_t parent, const char *text,
                            bool is_item)
{
    if (flames->items[parent].depth == MAX_FLAME_DEPTH)
        return parent;
    if (is_item && flames->items[parent].depth < PLAIN_NESTING)
        return 0;
    while (parent && flames->items[parent].text != text)
        parent = flames->items[parent].parent;
    return parent;
}

static bool climb(struct builder *builder, const char *text, bool is_item, uint32_t *flame)
{
    flame_list *flames = builder->flames;
    uint64_t key = mix(*flame + 1, text);
    uint32_t *next = address_map_get(&builder->known_flames, key);
    if (!next) {
        next = arena_alloc(&builder->arena, 1, sizeof *next);
        if (!next || !address_map_put(&builder->known_flames, key, next))
            return false;
        *next = find_repeat(flames, *flame, text, is_item);
    }
    if (!*next) {
        struct flame added = {text, *flame, flames->items[*flame].depth + 1, 0};
        *next = (uint32_t)flames->count;
        if (!vector_push(flames, added))
            return false;
    }
    *flame = *next;
    return true;
}

/* It takes what it retains out of its dominator's flame, so the sum never changes. */
static bool place_object(struct builder *builder, object_id id)
{
    const struct dominators *tree = &builder->retention->tree;
    const struct footing *footing = builder->footings.items[builder->by_id[id]];
    uint32_t below = builder->by_id[tree->id[dominators_above(tree, id)]];
    uint32_t flame = footing->is_on_ground ? 0 : below;
    uint64_t bytes = retention_of(builder->retention, id);
    if ((footing->group && !climb(builder, footing->group, true, &flame)) ||
        (footing->module && !climb(builder, footing->module, true, &flame)) ||
        (footing->text && !climb(builder, footing->text, footing->is_item, &flame)))
        return false;
    builder->by_id[id] = flame;
    builder->flames->items[below].bytes -= bytes;
    builder->flames->items[flame].bytes += bytes;
    return ++builder->placed % REPORT_EVERY ||
           progress_report(target_progress(builder->labeler->heap->python->target),
                           "merging holders", builder->placed,
                           builder->retention->graph->links.count);
}

/* Each after its dominator. */
static bool place_objects(struct builder *builder)
{
    const struct retention *retention = builder->retention;
    const struct dominators *tree = &retention->tree;
    if (!vector_push(builder->flames, (struct flame){.bytes = retention_of(retention, NO_OBJECT)}))
        return false;
    for (uint32_t rank = 1; rank <= tree->last_rank; rank++) {
        if (!place_object(builder, tree->id[rank]))
            return false;
    }
    for (object_id id = 1; id <= retention->graph->links.count; id++) {
        if (dominators_is_leaf(tree, id) && !place_object(builder, id))
            return false;
    }
    return true;
}

bool flames_make(const struct retention *retention, struct labeler *labeler, flame_list *flames)
{
    const struct graph *graph = retention->graph;
    CLEANUP(builder_free)
    struct builder builder = {.retention = retention, .labeler = labeler, .flames = flames};
    if (!graph_walk_find_paths(graph, &builder.shortest) ||
        !(builder.by_id = flat_array(graph->links.count, sizeof *builder.by_id)) ||
        !add_footing(&builder, 0, (struct footing){0}) ||
        !graph_walk_objects(graph->heap, "naming holders", name_object, &builder))
        return false;
    join_modules(&builder);
    return place_objects(&builder);
}
