#include "heap/waste/waste_paths.h"

enum {
    SMALLEST_PATH_SHARE = 10,
    LONGEST_EXACT_PATH = 20, /* in steps */
};

bool sample_paths_find(const struct graph *graph, const saving_list *savings, size_t count,
                       struct sample_paths *paths)
{
    CLEANUP(vector_free) id_list wanted = {0};
    for (size_t i = 0; i < min_u64(count, savings->count); i++) {
        vector_for_each (object, &savings->items[i].sample) {
            if (!vector_push(&wanted, object->id))
                return false;
        }
    }
    paths->merged.items = sparse_array(graph->links.count, sizeof *paths->merged.items);
    return paths->merged.items && shortest_paths_find(graph, &wanted, &paths->shortest) &&
           merged_paths_make(&paths->shortest, &wanted, &paths->merged);
}

void sample_paths_free(struct sample_paths *paths)
{
    merged_paths_free(&paths->merged);
    shortest_paths_free(&paths->shortest);
}

/* The part of a sample that lies at the end of one merged path. */
struct share {
    uint32_t path;
    uint32_t count;
    object_id example;
    double weight;
};

typedef VECTOR(struct share) share_list;

static int compare_shares(const void *left, const void *right)
{
    const struct share *first = left;
    const struct share *second = right;
    if (first->weight != second->weight)
        return first->weight < second->weight ? 1 : -1;
    return compare_u64(first->example, second->example);
}

static bool list_shares(const struct merged_paths *merged, const struct saving *saving,
                        share_list *shares, double *whole)
{
    vector_for_each (object, &saving->sample) {
        uint32_t path = merged->by_id[object->id];
        size_t index = 0;
        while (index < shares->count && shares->items[index].path != path)
            index++;
        if (index == shares->count &&
            !vector_push(shares, (struct share){path, .example = object->id}))
            return false;
        struct share *share = &shares->items[index];
        share->count++;
        share->example = (object_id)min_u64(share->example, object->id);
        share->weight += saving_weight(saving, object);
        *whole += saving_weight(saving, object);
    }
    vector_sort(shares, compare_shares);
    return true;
}

/* The paths of all rows were merged at once, so a key may vary there that this share has once. */
static bool focus_on(struct sample_paths *paths, const struct saving *saving, uint32_t path)
{
    CLEANUP(vector_free) id_list objects = {0};
    vector_for_each (object, &saving->sample) {
        if (paths->merged.by_id[object->id] == path && !vector_push(&objects, object->id))
            return false;
    }
    merged_paths_focus(&paths->merged, &paths->shortest, &objects);
    return true;
}

bool waste_paths_list(struct sample_paths *paths, const struct saving *saving,
                      waste_path_list *list)
{
    CLEANUP(vector_free) share_list shares = {0};
    double whole = 0;
    if (!list_shares(&paths->merged, saving, &shares, &whole))
        return false;
    vector_for_each (share, &shares) {
        if (list->count && share->weight < whole / SMALLEST_PATH_SHARE)
            break;
        uint64_t bytes = (uint64_t)(share->weight / whole * (double)saving->bytes);
        if (!vector_push(list, (struct waste_path){.bytes = bytes}))
            return false;
        struct waste_path *path = &list->items[list->count - 1];
        if (!route_make(&paths->shortest, share->example, &path->route) ||
            !focus_on(paths, saving, share->path))
            return false;
        if (share->count == 1 && path->route.steps.count <= LONGEST_EXACT_PATH)
            route_append_expression(&path->route, &path->expression);
        else
            merged_paths_append_expression(&paths->merged, &path->route, &path->expression);
    }
    return true;
}

void waste_path_list_free(waste_path_list *list)
{
    vector_for_each (path, list) {
        route_free(&path->route);
        text_free(&path->expression);
    }
    vector_free(list);
}
