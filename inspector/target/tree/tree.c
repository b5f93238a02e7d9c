#include "target/tree/tree.h"

#include "target/internal.h"

#include <dirent.h>
#include <errno.h>
#include <string.h>

/* The fields of /proc/PID/stat, numbered as in proc(5). */
enum {
    STAT_STATE = 3,
    STAT_PARENT = 4,
    STAT_START_TIME = 22,
    STAT_VIRTUAL_SIZE = 23,
};

/* The second field is a name in parentheses, which may itself hold any character. */
static uint64_t stat_number(const struct text *stat, int number)
{
    const char *field = strrchr(text_string(stat), ')');
    for (int next = STAT_STATE; field && next <= number; next++)
        field = strchr(field + 1, ' ');
    return field ? strtoull(field, NULL, 10) : 0;
}

/* A process that has gone since /proc was listed is left out. */
static bool add_process(struct process_tree *tree, pid_t pid)
{
    SCOPED_TEXT(stat);
    process_read_file(pid, "stat", &stat);
    const char *opening = strchr(text_string(&stat), '(');
    const char *closing = strrchr(text_string(&stat), ')');
    if (!opening || closing <= opening)
        return text_check(&stat);
    struct tree_process process = {
        .pid = pid,
        .parent = (pid_t)stat_number(&stat, STAT_PARENT),
        .name = arena_copy(&tree->arena, opening + 1, (size_t)(closing - opening - 1)),
        .start_tick = stat_number(&stat, STAT_START_TIME),
    };
    return process.name && vector_push(&tree->all, process);
}

/* The kernel's own lists of children are optional, and may skip a child while another exits. */
static bool list_all(struct process_tree *tree)
{
    DIR *folder = opendir("/proc");
    if (!folder)
        return fail(ERROR_SYSTEM, "cannot list the processes in /proc: %s", strerror(errno));
    bool going = true;
    for (const struct dirent *entry = NULL; going && (entry = readdir(folder));) {
        pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
        going = !pid || add_process(tree, pid);
    }
    closedir(folder);
    return going;
}

static int compare_ids(const void *first, const void *second)
{
    return ((const struct tree_process *)first)->pid - ((const struct tree_process *)second)->pid;
}

static struct tree_process *find_process(const struct process_tree *tree, pid_t pid)
{
    struct tree_process key = {.pid = pid};
    return tree->all.count
               ? bsearch(&key, tree->all.items, tree->all.count, sizeof key, compare_ids)
               : NULL;
}

static int compare_youngest_first(const void *first, const void *second)
{
    const struct tree_process *one = *(struct tree_process *const *)first;
    const struct tree_process *other = *(struct tree_process *const *)second;
    int order = compare_u64(other->start_tick, one->start_tick);
    return order ? order : compare_ids(other, one);
}

static bool list_members(struct process_tree *tree, struct tree_process *root)
{
    CLEANUP(vector_free) tree_process_list pending = {0};
    if (!vector_push(&pending, root))
        return false;
    while (pending.count) {
        struct tree_process *process = pending.items[--pending.count];
        /* Ids that were used again during the listing could make the parents a circle. */
        if (process->is_member || process->pid == getpid())
            continue;
        process->is_member = true;
        if (!vector_push(&tree->members, process))
            return false;
        vector_sort(&process->children, compare_youngest_first);
        vector_for_each (child, &process->children) {
            if (!(*child)->is_member)
                (*child)->depth = process->depth + 1;
            if (!vector_push(&pending, *child))
                return false;
        }
    }
    return true;
}

bool process_tree_read(pid_t root, struct process_tree *tree)
{
    if (!list_all(tree))
        return false;
    vector_sort(&tree->all, compare_ids);
    vector_for_each (process, &tree->all) {
        struct tree_process *parent = find_process(tree, process->parent);
        if (parent && !vector_push(&parent->children, process))
            return false;
    }
    struct tree_process *found = find_process(tree, root);
    if (!found)
        return fail(ERROR_NOT_FOUND, "process %d has exited; use a core of it instead", root);
    if (root == getpid())
        return fail(ERROR_USAGE, "process %d is this very process; name another", root);
    return list_members(tree, found);
}

void process_tree_free(struct process_tree *tree)
{
    vector_for_each (process, &tree->all)
        vector_free(&process->children);
    vector_free(&tree->all);
    vector_free(&tree->members);
    arena_free(&tree->arena);
}

static bool lacks_memory(void *context, pid_t thread)
{
    SCOPED_TEXT(stat);
    (void)context;
    process_read_file(thread, "stat", &stat);
    return !stat_number(&stat, STAT_VIRTUAL_SIZE);
}

/* An exiting thread gives up the memory first, and the main thread need not be the last. */
bool tree_process_has_exited(const struct tree_process *process)
{
    SCOPED_TEXT(stat);
    return !process_read_file(process->pid, "stat", &stat) ||
           stat_number(&stat, STAT_START_TIME) != process->start_tick ||
           process_each_thread(process->pid, lacks_memory, NULL);
}
