#include "heap/holders/flames.h"

#include "heap/graph/graph_walk.h"
#include "heap/holders/shortest_paths.h"

enum {
    PLAIN_NESTING = 16,        /* the depth from which containers in containers count as repeats */
    SMALLEST_KEY_SHARE = 1000, /* a key that retains this fraction of the heap gets a flame */
    REPORT_EVERY = 1 << 18,
};

static const char shared[] = "(shared)";

/* The flames that an object adds above its dominator's flame. Similar objects share a placement. */
struct placement {
    const char *group;  /* a flame in between, or NULL */
    const char *module; /* a second flame in between, or NULL */
    const char *text;   /* NULL for a __dict__, which is a part of its owner */
    bool is_item;
    bool is_root;
    uint32_t index;
};

struct builder {
    const struct retention *retention;
    struct labeler *labeler;
    flame_list *flames;
    struct shortest_paths shortest;
    uint32_t *by_id; /* the index of a placement, and later of a flame */
    uint32_t placed;
    VECTOR(const struct placement *) placements;
    struct address_map known_placements;
    struct address_map known_flames;
    const char *holder_name; /* of the current holder, made on first use */
    struct arena arena;
};

static void builder_free(struct builder *builder)
{
    shortest_paths_free(&builder->shortest);
    free(builder->by_id);
    vector_free(&builder->placements);
    address_map_free(&builder->known_placements);
    address_map_free(&builder->known_flames);
    arena_free(&builder->arena);
}

/* The labeler interns its texts, so a text is hashed by its address. */
static uint64_t mix(uint64_t hash, const char *text)
{
    return hash_mix(hash, (uintptr_t)text);
}

static const struct placement *add_placement(struct builder *builder, uint64_t key,
                                             struct placement placement)
{
    placement.index = (uint32_t)builder->placements.count;
    struct placement *kept = arena_copy(&builder->arena, &placement, sizeof placement);
    return kept && vector_push(&builder->placements, kept) &&
                   address_map_put(&builder->known_placements, key, kept)
               ? kept
               : NULL;
}

/* Gives the object a placement whose text is the prefix, any label, and the class in brackets. */
static bool set_placement(struct builder *builder, const struct heap_object *found,
                          struct placement placement, const char *prefix, const struct label *label)
{
    const char *class = label_class(builder->labeler, found);
    if (!class)
        return false;
    uint64_t key = mix(mix(mix(label ? label->kind + 1 : 0, placement.group), prefix), class);
    key = mix(mix(key, placement.module), label ? label->text : NULL);
    const struct placement *known = address_map_get(&builder->known_placements, key);
    if (!known) {
        SCOPED_TEXT(text);
        text_append(&text, prefix);
        if (label)
            label_append(label, &text);
        if (label && label->kind == LABEL_INFERRED)
            text_append(&text, " inferred");
        text_printf(&text, text.length ? " (%s)" : "(%s)", class);
        if (!(placement.text = labeler_keep(builder->labeler, &text)) ||
            !(known = add_placement(builder, key, placement)))
            return false;
    }
    builder->by_id[found->id] = known->index;
    return true;
}

/* Returns the start of a shared object's label: its holder's module, class or function name. */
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
        retention_of(builder->retention, target) >=
            retention_of(builder->retention, NO_OBJECT) / SMALLEST_KEY_SHARE)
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
    const struct graph *graph = builder->retention->graph;
    struct heap_object found = {.object.address = reference->target, .id = target};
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
    if ((!graph_is_block(graph, target) &&
         !heap_object_open(graph->heap->workers, reference->target, &found)) ||
        !label_edge(builder, holder, reference, target, &label))
        return false;
    struct placement placement = {.group = is_shared ? shared : NULL,
                                  .is_item = label.kind == LABEL_ITEM};
    /* A library's structs have no names to tell them apart, so they merge by what they are. */
    if (graph_is_block(graph, holder->id) && graph_is_block(graph, target) &&
        (!is_shared || graph_is_block(graph, tree->id[dominators_above(tree, target)])))
        return set_placement(builder, &found, (struct placement){0}, "", NULL);
    if (!dominators_above(tree, target))
        placement.module = find_module(&builder->shortest, holder->id);
    return set_placement(builder, &found, placement, is_shared ? builder->holder_name : "", &label);
}

static bool name_object(struct worker *worker, const struct heap_object *found, void *context)
{
    (void)worker;
    struct builder *builder = context;
    builder->holder_name = NULL;
    if (builder->shortest.holder[found->id] == found->id) {
        struct root root = shortest_paths_root(&builder->shortest, found->id);
        struct placement placement = {
            .group = root.kind == ROOT_MODULE ? NULL : label_roots(root.kind), .is_root = true};
        if (!set_placement(builder, found, placement, root.name ? root.name : "", NULL))
            return false;
    }
    return graph_walk_edges(builder->retention->graph, found, name_target, builder);
}

/* A module's functions hold its globals too, but a reader expects those under the module. */
static void join_modules(struct builder *builder)
{
    for (object_id id = 1; id <= builder->labeler->heap->objects->count; id++) {
        object_id owner = builder->labeler->owners[id];
        const struct placement *placement = builder->placements.items[builder->by_id[owner]];
        if (placement->is_root && !placement->group)
            builder->by_id[id] = placement->index;
    }
}

/* Returns the ancestor that already has this text, as in a linked list or a tree; or 0. */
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

static bool enter_flame(struct builder *builder, const char *text, bool is_item, uint32_t *flame)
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

/* Moves the object's retained bytes from its dominator's flame to its own, which keeps the sum. */
static bool place_object(struct builder *builder, object_id id)
{
    const struct dominators *tree = &builder->retention->tree;
    const struct placement *placement = builder->placements.items[builder->by_id[id]];
    uint32_t below = builder->by_id[tree->id[dominators_above(tree, id)]];
    uint32_t flame = placement->is_root ? 0 : below;
    uint64_t bytes = retention_of(builder->retention, id);
    if ((placement->group && !enter_flame(builder, placement->group, true, &flame)) ||
        (placement->module && !enter_flame(builder, placement->module, true, &flame)) ||
        (placement->text && !enter_flame(builder, placement->text, placement->is_item, &flame)))
        return false;
    builder->by_id[id] = flame;
    builder->flames->items[below].bytes -= bytes;
    builder->flames->items[flame].bytes += bytes;
    return ++builder->placed % REPORT_EVERY ||
           progress_report(target_progress(builder->labeler->heap->python->target),
                           "merging holders", builder->placed,
                           builder->retention->graph->links.count);
}

/* Places each object after its dominator. */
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
    if (!shortest_paths_find_all(graph, &builder.shortest) ||
        !(builder.by_id = flat_array(graph->links.count, sizeof *builder.by_id)) ||
        !add_placement(&builder, 0, (struct placement){0}) ||
        !graph_walk_nodes(graph, "naming holders", name_object, &builder))
        return false;
    join_modules(&builder);
    return place_objects(&builder);
}
