/*
 * The rules are those of DevTools' HeapSnapshotLoader.ts and HeapSnapshot.ts. The sections come in
 * a fixed order, and every number has 32 bits. Node 0 is the root; here one node for each kind of
 * root follows it, and then the objects and the blocks in the order of their ids.
 */
#include "report/heapsnapshot.h"

#include "base/escape.h"
#include "heap/graph/graph_walk.h"
#include "heap/holders/shortest_paths.h"
#include "heap/size.h"
#include "report/json.h"

enum {
    ROOT_KINDS = ROOT_GARBAGE + 1,
    NODE_FIELDS = 5,
    EDGE_FIELDS = 3,
    SMALLEST_OBJECT = 16,
    IDS_PER_TILE = TILE_SIZE / SMALLEST_OBJECT,
    ID_BLOCKS = 1 << 20, /* of IDS_PER_TILE each, which makes 32 bits */
    HALF_ID_BLOCKS = ID_BLOCKS / 2,
};

/* Positions in the lists of the header. */
enum node_type {
    AS_OBJECT = 3,
    AS_NATIVE = 8,
    AS_SYNTHETIC = 9,
};

enum edge_type {
    AS_CONTEXT = 0,
    AS_ELEMENT = 1,
    AS_PROPERTY = 2,
    AS_INTERNAL = 3,
    AS_SHORTCUT = 5, /* shortens distances, but retains nothing */
};

static const char header[] =
    "{\"snapshot\":{\"meta\":{"
    "\"node_fields\":[\"type\",\"name\",\"id\",\"self_size\",\"edge_count\"],"
    "\"node_types\":[[\"hidden\",\"array\",\"string\",\"object\",\"code\",\"closure\",\"regexp\","
    "\"number\",\"native\",\"synthetic\",\"concatenated string\",\"sliced string\"],"
    "\"string\",\"number\",\"number\",\"number\"],"
    "\"edge_fields\":[\"type\",\"name_or_index\",\"to_node\"],"
    "\"edge_types\":[[\"context\",\"element\",\"property\",\"internal\",\"hidden\",\"shortcut\","
    "\"weak\"],\"string_or_number\",\"node\"]},\"trace_function_count\":0,";

struct anchor {
    object_id id;
    const char *name; /* or NULL */
};

struct writer {
    struct export_file *file;
    struct export_file strings; /* a temporary file, since the strings come last */
    const struct graph *graph;
    struct labeler *labeler;
    bool shows_addresses;
    struct heapsnapshot_summary *summary;

    VECTOR(struct anchor) anchors[ROOT_KINDS];
    bool *taken_id_blocks;
    struct address_map id_blocks; /* by tile: a pointer into `taken_id_blocks` */
    bool is_in_list;              /* past its first row */
    uint32_t string_count;
    struct address_map string_numbers; /* by the address of an interned string */
    struct text name;
    struct text escaped;
    struct arena arena;
};

static void writer_free(struct writer *writer)
{
    export_file_close(&writer->strings);
    for (size_t i = 0; i < ROOT_KINDS; i++)
        vector_free(&writer->anchors[i]);
    free(writer->taken_id_blocks);
    address_map_free(&writer->id_blocks);
    address_map_free(&writer->string_numbers);
    text_free(&writer->name);
    text_free(&writer->escaped);
    arena_free(&writer->arena);
}

static bool add_string(struct writer *writer, const char *bytes, size_t length, uint32_t *number)
{
    struct text *escaped = &writer->escaped;
    text_truncate(escaped, 0);
    escape_bytes(escaped, bytes, length, ESCAPE_CONTROLS);
    text_append(&writer->strings.pending, writer->string_count ? ",\n" : "");
    json_append_quoted(&writer->strings.pending, text_string(escaped), escaped->length);
    *number = writer->string_count++;
    return text_check(escaped) && export_file_drain(&writer->strings);
}

static bool add_interned_string(struct writer *writer, const char *interned, uint32_t *number)
{
    uint32_t *known = address_map_get(&writer->string_numbers, (uintptr_t)interned);
    if (!known && !((known = arena_alloc(&writer->arena, 1, sizeof *known)) &&
                    add_string(writer, interned, strlen(interned), known) &&
                    address_map_put(&writer->string_numbers, (uintptr_t)interned, known)))
        return false;
    *number = *known;
    return true;
}

static void begin_list(struct writer *writer, const char *opening)
{
    text_append(&writer->file->pending, opening);
    writer->is_in_list = false;
}

/* Formats the row from its end backwards, because printf() would take most of an export's time. */
static bool write_row(struct writer *writer, const uint32_t *fields, size_t count)
{
    char row[NODE_FIELDS * sizeof "4294967295," + 1];
    char *start = row + sizeof row;
    *--start = '\n';
    while (count--) {
        uint32_t number = fields[count];
        do
            *--start = (char)('0' + number % 10);
        while (number /= 10);
        *--start = ',';
    }
    start += !writer->is_in_list;
    writer->is_in_list = true;
    text_append_bytes(&writer->file->pending, start, (size_t)(row + sizeof row - start));
    return export_file_drain(writer->file);
}

/* Lists the roots, objects held from C, and garbage, so that DevTools finds the same dominators. */
static bool list_anchors(struct writer *writer)
{
    const struct graph *graph = writer->graph;
    CLEANUP(shortest_paths_free) struct shortest_paths shortest = {0};
    if (!shortest_paths_find_all(graph, &shortest))
        return false;
    vector_for_each (root, &graph->roots) {
        struct anchor anchor = {object_set_id(graph->heap->objects, root->object), root->name};
        if (anchor.id && !vector_push(&writer->anchors[root->kind], anchor))
            return false;
    }
    for (object_id id = 1; id <= graph->links.count; id++) {
        bool has_surplus = graph->surplus[id] > 0;
        if (!has_surplus && shortest.holder[id] != id)
            continue;
        struct root root = shortest_paths_root(&shortest, id);
        if ((has_surplus || !root.name) &&
            !vector_push(&writer->anchors[root.name ? ROOT_C : root.kind],
                         (struct anchor){id, NULL}))
            return false;
    }
    return true;
}

static void write_header(struct writer *writer)
{
    const struct graph *graph = writer->graph;
    for (object_id id = 1; id <= graph->links.count; id++)
        writer->summary->references += graph_walk_count_edges(graph, id);
    uint64_t edges = writer->summary->references + ROOT_KINDS;
    for (size_t i = 0; i < ROOT_KINDS; i++)
        edges += writer->anchors[i].count;
    text_printf(&writer->file->pending,
                "%s\"node_count\":%" PRIu32 ",\"edge_count\":%" PRIu64 "},\n", header,
                1 + ROOT_KINDS + graph->links.count, edges);
}

/*
 * DevTools compares two snapshots by id, so an id must follow the address and not our numbering.
 * Objects lie in two places far apart: what mmap() gave, at the top, and the executable with its
 * heap. Each has half of the ids, so that the growth of one does not displace those of the other.
 */
static uint32_t preferred_id_block(const struct object_set *objects, address_t tile)
{
    address_t top = objects->tiles.items[objects->tiles.count - 1]->start / TILE_SIZE;
    return tile % HALF_ID_BLOCKS + (top - tile < HALF_ID_BLOCKS ? HALF_ID_BLOCKS : 0);
}

/* If its preferred block of ids is taken, a tile gets the next free block. */
static bool find_viewer_id(struct writer *writer, const struct heap_object *found, uint32_t *id)
{
    const struct native_block *native = graph_block(writer->graph, found->id);
    address_t address = found->object.address;
    /* Two blocks of one word would have one id, so the second takes its id from a tile above all.
     */
    bool is_second = native && native->size < SMALLEST_OBJECT && address % SMALLEST_OBJECT;
    address_t tile = address / TILE_SIZE | (uint64_t)is_second << 63;
    bool *taken = address_map_get(&writer->id_blocks, tile);
    if (!taken) {
        if (writer->id_blocks.count + 1 == ID_BLOCKS)
            return fail(ERROR_UNSUPPORTED, "the heap is spread over more than 64 GiB, which is too "
                                           "much for DevTools' ids; use --format folded");
        uint32_t block = preferred_id_block(writer->graph->heap->objects, tile);
        while (writer->taken_id_blocks[block])
            block = (block + 1) % ID_BLOCKS;
        *(taken = &writer->taken_id_blocks[block]) = true;
        if (!address_map_put(&writer->id_blocks, tile, taken))
            return false;
    }
    *id = (uint32_t)(taken - writer->taken_id_blocks) * IDS_PER_TILE +
          (uint32_t)(address % TILE_SIZE / SMALLEST_OBJECT);
    return true;
}

/* Names the owner of a __dict__. Otherwise a path to a global would show only "dict". */
static bool append_owner(struct labeler *labeler, object_id dict, struct text *out)
{
    struct heap_object owner;
    size_t start = out->length;
    if (!labeler->owners[dict])
        return true;
    if (!heap_object_by_id(labeler->heap, labeler->owners[dict], &owner))
        return false;
    text_append(out, "of ");
    if (!label_append_name(labeler, owner.object, out))
        return false;
    if (out->length == start + strlen("of "))
        text_truncate(out, start);
    return true;
}

/* DevTools groups by name, but takes "<module os>" for an HTML tag and groups it as "<module>". */
static bool name_object(struct writer *writer, const struct heap_object *found, uint32_t *number)
{
    struct text *name = &writer->name;
    const char *class = label_class(writer->labeler, found);
    if (!class)
        return false;
    text_truncate(name, 0);
    text_append_char(name, '<');
    text_append(name, class);
    text_append_char(name, ' ');
    size_t bare = name->length;
    if (!label_append_name(writer->labeler, found->object, name) ||
        !append_owner(writer->labeler, found->id, name) ||
        !label_append_value(writer->labeler, found->object, name))
        return false;
    if (writer->shows_addresses)
        text_printf(name, "%sat " ADDRESS, name->length > bare ? " " : "", found->object.address);
    if (name->length == bare)
        return text_check(name) && add_interned_string(writer, class, number);
    text_append_char(name, '>');
    return text_check(name) && add_string(writer, name->bytes, name->length, number);
}

static bool write_object(struct worker *worker, const struct heap_object *found, void *context)
{
    struct writer *writer = context;
    uint32_t name = 0;
    uint32_t id = 0;
    const struct native_block *block = graph_block(writer->graph, found->id);
    uint64_t bytes = block ? block->bytes : 0;
    if (!name_object(writer, found, &name) || !find_viewer_id(writer, found, &id) ||
        (!block && !size_touched(worker, writer->graph->native->residency, NULL, found, &bytes)))
        return false;
    if (bytes > UINT32_MAX)
        writer->summary->oversized = found->object.address;
    uint32_t node[] = {block ? AS_NATIVE : AS_OBJECT, name, id,
                       (uint32_t)min_u64(bytes, UINT32_MAX),
                       graph_walk_count_edges(writer->graph, found->id)};
    return write_row(writer, node, NODE_FIELDS);
}

static bool write_root(struct writer *writer, const char *name, uint32_t id, size_t edge_count)
{
    uint32_t node[] = {AS_SYNTHETIC, 0, id, 0, (uint32_t)edge_count};
    return add_interned_string(writer, name, &node[1]) && write_row(writer, node, NODE_FIELDS);
}

static bool write_nodes(struct writer *writer)
{
    if (!(writer->taken_id_blocks = flat_array(ID_BLOCKS, sizeof(bool))))
        return false;
    writer->taken_id_blocks[0] = true;
    begin_list(writer, "\"nodes\":[");
    bool going = write_root(writer, "", 1, ROOT_KINDS);
    for (unsigned kind = 0; going && kind < ROOT_KINDS; kind++)
        going = write_root(writer, label_roots(kind), 2 + kind, writer->anchors[kind].count);
    return going && graph_walk_nodes(writer->graph, "writing objects", write_object, writer);
}

static bool write_edge(struct writer *writer, enum edge_type type, uint32_t name, uint32_t node)
{
    return write_row(writer, (uint32_t[]){type, name, node * NODE_FIELDS}, EDGE_FIELDS);
}

static bool write_reference(void *context, const struct heap_object *holder,
                            const struct reference *reference, object_id target)
{
    static const enum edge_type types[] = {
        [LABEL_INDEX] = AS_ELEMENT,      [LABEL_ITEM] = AS_PROPERTY,    [LABEL_KEY] = AS_PROPERTY,
        [LABEL_ATTRIBUTE] = AS_PROPERTY, [LABEL_VARIABLE] = AS_CONTEXT, [LABEL_FIELD] = AS_INTERNAL,
        [LABEL_INFERRED] = AS_INTERNAL,
    };
    struct writer *writer = context;
    struct label label;
    if (!label_reference(writer->labeler, holder, reference, &label))
        return false;
    uint32_t name = (uint32_t)label.index;
    bool is_named =
        label.kind == LABEL_INDEX ||
        (label.kind == LABEL_KEY ? add_string(writer, label.text, strlen(label.text), &name)
                                 : add_interned_string(writer, label.text, &name));
    return is_named && write_edge(writer, types[label.kind], name, ROOT_KINDS + target);
}

static bool write_references(struct worker *worker, const struct heap_object *holder, void *context)
{
    (void)worker;
    const struct writer *writer = context;
    return graph_walk_edges(writer->graph, holder, write_reference, context);
}

/* sys.modules holds the modules, but a shortcut lets a path start at the module itself. */
static bool write_anchors(struct writer *writer, enum root_kind kind)
{
    enum edge_type named = kind == ROOT_MODULE ? AS_SHORTCUT : AS_PROPERTY;
    for (uint32_t i = 0; i < writer->anchors[kind].count; i++) {
        const struct anchor *anchor = &writer->anchors[kind].items[i];
        uint32_t name = i;
        if ((anchor->name && !add_interned_string(writer, anchor->name, &name)) ||
            !write_edge(writer, anchor->name ? named : AS_ELEMENT, name, ROOT_KINDS + anchor->id))
            return false;
    }
    return true;
}

static bool write_edges(struct writer *writer)
{
    bool going = true;
    begin_list(writer, "],\n\"edges\":[");
    for (unsigned kind = 0; going && kind < ROOT_KINDS; kind++)
        going = write_edge(writer, AS_ELEMENT, kind, 1 + kind);
    for (unsigned kind = 0; going && kind < ROOT_KINDS; kind++)
        going = write_anchors(writer, kind);
    return going && graph_walk_nodes(writer->graph, "writing references", write_references, writer);
}

bool heapsnapshot_write(struct export_file *file, const struct graph *graph,
                        struct labeler *labeler, bool shows_addresses,
                        struct heapsnapshot_summary *summary)
{
    CLEANUP(writer_free)
    struct writer writer = {.file = file,
                            .graph = graph,
                            .labeler = labeler,
                            .shows_addresses = shows_addresses,
                            .summary = summary};
    *summary = (struct heapsnapshot_summary){0};
    if (!export_file_create(&writer.strings, file->output.path) || !list_anchors(&writer))
        return false;
    write_header(&writer);
    if (!write_nodes(&writer) || !write_edges(&writer))
        return false;
    begin_list(&writer, "],\n\"strings\":[");
    text_append(&writer.strings.pending, "]}\n");
    return export_file_append(file, &writer.strings);
}
