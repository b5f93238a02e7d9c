#include "command/heap/node_operand.h"

#include "command/operand.h"
#include "heap/containing.h"
#include "heap/heap_cache.h"

#include <ctype.h>

/* Whether the text is just an address, in memory that the target has. */
static bool is_mapped_address(struct request *request, const char *text, address_t *address)
{
    char *end = NULL;
    if (strncasecmp(text, "0x", 2) != 0 || !isxdigit((unsigned char)text[2]))
        return false;
    *address = strtoull(text, &end, 16);
    return !*end && target_maps(request->python->target, *address);
}

bool node_operand_find(struct request *request, const char *text, object_id *id)
{
    const struct graph *graph = NULL;
    struct object object;
    address_t address = 0;
    if (is_mapped_address(request, text, &address)) {
        if (!(graph = cached_graph(request->heap_cache)) ||
            !((*id = graph_node_at(graph, address)) ||
              containing_object_find(graph->heap, address, id)))
            return false;
        if (*id && !graph_is_block(graph, *id) && graph_address(graph, *id) != address)
            report_address(request->report, "inside", address);
        if (*id)
            return true;
    }
    return operand_object(request, text, &object) && (graph = cached_graph(request->heap_cache)) &&
           heap_find_id(graph->heap, object, id);
}
