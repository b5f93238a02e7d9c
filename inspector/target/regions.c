/* Parses /proc/PID/maps into regions, and classifies and finds regions. */
#include "target/regions.h"
#include "target/internal.h"

#include <string.h>

const struct region *target_region_at(const struct target *target, address_t address)
{
    const struct region *region = vector_last_at_most(&target->regions, start, address);
    return region && address < region->end ? region : NULL;
}

void region_set_path(struct region *region, char *path)
{
    static const char suffix[] = " (deleted)";
    size_t length = strlen(path);
    region->deleted =
        length > strlen(suffix) && strcmp(path + length - strlen(suffix), suffix) == 0;
    if (region->deleted)
        path[length - strlen(suffix)] = '\0';
    region->kind = REGION_FILE;
    region->path = path;
}

static bool starts_with(const char *string, const char *prefix)
{
    return strncmp(string, prefix, strlen(prefix)) == 0;
}

bool region_is_anonymous(const struct region *region)
{
    if (region->shared || region->kind == REGION_KERNEL)
        return false;
    return !region->path || strcmp(region->path, "/dev/zero") == 0 ||
           (region->deleted && strcmp(region->path, "/anon_hugepage") == 0);
}

bool region_is_shared_memory(const struct region *region)
{
    const char *path = region->path;
    return path &&
           (starts_with(path, "/dev/shm/") ||
            (region->deleted && (strcmp(path, "/dev/zero") == 0 || starts_with(path, "/memfd:") ||
                                 starts_with(path, "/SYSV"))));
}

bool region_is_device(const struct region *region)
{
    return region->path && starts_with(region->path, "/dev/") &&
           strcmp(region->path, "/dev/zero") != 0 && !starts_with(region->path, "/dev/shm/");
}

static void restore_newlines(char *path)
{
    for (char *escape = path; (escape = strstr(escape, "\\012"));) {
        *escape++ = '\n';
        memmove(escape, escape + 3, strlen(escape + 3) + 1);
    }
}

static void set_name(struct region *region, char *name)
{
    /* Before Linux 4.5, a thread's stack is named [stack:TID]. */
    if (!*name || starts_with(name, "[anon:") || starts_with(name, "[stack:"))
        region->kind = REGION_ANONYMOUS;
    else if (strcmp(name, "[heap]") == 0)
        region->kind = REGION_HEAP;
    else if (strcmp(name, "[stack]") == 0)
        region->kind = REGION_STACK;
    else if (name[0] == '[')
        region->kind = region->shared ? REGION_ANONYMOUS : REGION_KERNEL;
    else {
        restore_newlines(name);
        region_set_path(region, name);
    }
}

/* START-END PERMISSIONS OFFSET DEVICE INODE NAME */
static bool parse_line(char *line, struct region *region)
{
    const char *range = strsep(&line, " ");
    const char *permissions = strsep(&line, " ");
    const char *offset = strsep(&line, " ");
    strsep(&line, " ");
    if (!line || strlen(permissions) != 4)
        return false;

    char *dash = NULL;
    *region = (struct region){
        .start = strtoull(range, &dash, 16),
        .file_offset = strtoull(offset, NULL, 16),
        .readable = permissions[0] == 'r',
        .writable = permissions[1] == 'w',
        .executable = permissions[2] == 'x',
        .shared = permissions[3] == 's',
    };
    region->end = *dash == '-' ? strtoull(dash + 1, NULL, 16) : 0;
    region->saved = region->readable ? region->end - region->start : 0;
    region->inode = strtoull(line, &line, 10);
    set_name(region, line + strspn(line, " "));
    return region->start < region->end;
}

bool target_parse_maps(struct target *target, const char *maps)
{
    char *rest = strdup(maps);
    if (!rest)
        return fail_no_memory();
    free(target->maps);
    target->maps = rest;
    target->regions.count = 0;
    target->heap_is_known = true;
    /* A running process may change its mappings between two reads of the list. */
    for (address_t end = 0; rest;) {
        struct region region;
        if (!parse_line(strsep(&rest, "\n"), &region) || region.start < end)
            continue;
        if (!vector_push(&target->regions, region))
            return false;
        end = region.end;
    }
    return true;
}
