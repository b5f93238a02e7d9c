#include "heap/holders/path_groups.h"

#include "heap/holders/merged_paths.h"

enum {
    MAX_PATHS = 200,
    LONGEST_UNMERGED = 20, /* steps of a lone path that is shown exactly */
};

static void group_free(struct path_group *group)
{
    route_free(&group->route);
    text_free(&group->pattern);
    text_free(&group->exact);
}

static bool has_path(const struct merged_path *merged)
{
    return merged->root < ROOT_STATIC || (merged->root <= ROOT_C && merged->depth > 1);
}

static struct path_group *find_pathless(const struct path_groups *groups, enum root_kind kind)
{
    vector_for_each (group, &groups->all) {
        if (group->route.root.kind == kind && !route_is_path(&group->route))
            return group;
    }
    return NULL;
}

/* Different steps may have one text, as an attribute has with and without a __dict__. */
static struct path_group *find_alike(const struct path_groups *groups,
                                     const struct path_group *other)
{
    vector_for_each (group, &groups->all) {
        if (group->route.root.kind == other->route.root.kind &&
            text_equals(&group->pattern, text_string(&other->pattern)))
            return group;
    }
    return NULL;
}

static bool add_merged_path(const struct shortest_paths *shortest,
                            const struct merged_paths *merged_paths,
                            const struct merged_path *merged, struct path_groups *groups)
{
    CLEANUP(group_free) struct path_group group = {.count = merged->count};
    struct path_group *known = has_path(merged) ? NULL : find_pathless(groups, merged->root);
    if (!known) {
        if (!route_make(shortest, merged->example, &group.route))
            return false;
        merged_paths_append_expression(merged_paths, &group.route, &group.pattern);
        if (group.count == 1 && group.route.steps.count <= LONGEST_UNMERGED)
            route_append_expression(&group.route, &group.exact);
        known = find_alike(groups, &group);
    }
    if (known) {
        known->count += group.count;
        text_truncate(&known->exact, 0);
        return true;
    }
    if (!text_check(&group.pattern) || !text_check(&group.exact) ||
        !vector_push(&groups->all, group))
        return false;
    group = (struct path_group){0};
    return true;
}

static object_id example_of(const struct path_group *group)
{
    return group->route.steps.items[group->route.steps.count - 1].id;
}

static int compare_groups(const void *left, const void *right)
{
    const struct path_group *first = left;
    const struct path_group *second = right;
    return first->count == second->count ? compare_u64(example_of(first), example_of(second))
                                         : compare_u64(second->count, first->count);
}

bool path_groups_make(const struct shortest_paths *shortest, const id_list *wanted,
                      struct path_groups *groups)
{
    CLEANUP(merged_paths_free) struct merged_paths merged_paths = {0};
    size_t paths = 0;
    if (!merged_paths_make(shortest, wanted, &merged_paths))
        return false;
    vector_for_each (merged, &merged_paths.with_count) {
        if (has_path(merged) && paths++ >= MAX_PATHS)
            groups->others += merged->count;
        else if (!add_merged_path(shortest, &merged_paths, merged, groups))
            return false;
    }
    vector_sort(&groups->all, compare_groups);
    return true;
}

void path_groups_free(struct path_groups *groups)
{
    vector_for_each (group, &groups->all)
        group_free(group);
    vector_free(&groups->all);
}
