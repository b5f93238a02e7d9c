/* Makes one call of the public API for each line of its input, and prints what came of it. */
#include "obhead/objects.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static struct obhead_session *session;
static struct obhead_heap_walk *walk;
static const struct obhead_limits limits = {0};

static const char *or_dash(const char *string)
{
    return string ? string : "-";
}

static bool open_process(const char *digits)
{
    return obhead_open_process(session, (int)strtol(digits, NULL, 10), NULL);
}

static bool open_core(const char *path)
{
    return obhead_open_core(session, path, &(struct obhead_files){.layout = getenv("LAYOUT")});
}

static bool print(const char *path)
{
    struct obhead_value value;
    return obhead_resolve(session, 0, path, &value) &&
           obhead_describe(session, value.address, &limits, &value) && puts(value.repr) >= 0;
}

static bool print_header(const char *path)
{
    struct obhead_value value;
    struct obhead_header header;
    if (!obhead_resolve(session, 0, path, &value) ||
        !obhead_read_header(session, value.address, &header))
        return false;
    printf("%s\t%" PRIu64 "\t%" PRId64 "\t%d\t%" PRIu64 "\t%d\t%" PRIu64 "\n", header.type,
           header.type_address, header.refcount, header.is_immortal, header.size,
           (int)header.dict_kind, header.dict);
    return true;
}

/* Makes a call for each attribute, which the list must outlast. */
static bool print_attributes(const char *path)
{
    struct obhead_value value;
    struct obhead_attributes *list = NULL;
    if (!obhead_resolve(session, 0, path, &value) ||
        !(list = obhead_list_attributes(session, value.address, &limits)))
        return false;
    bool described = true;
    for (size_t i = 0; described && i < list->count; i++) {
        const struct obhead_attribute *each = &list->items[i];
        described = obhead_describe(session, each->value.address, NULL, &value);
        printf("%s\t%s\t%s\t%d\t%s\t%" PRIu64 "\t%d\n", each->value.name, or_dash(each->value.type),
               or_dash(each->value.repr), (int)each->storage, or_dash(each->owner), each->location,
               each->is_shadowed);
    }
    obhead_free_attributes(list);
    return described;
}

static bool freeze(const char *unused)
{
    (void)unused;
    return obhead_session_freeze(session);
}

static bool forget(const char *unused)
{
    (void)unused;
    obhead_session_forget(session);
    return true;
}

static bool open_heap(const char *unused)
{
    (void)unused;
    walk = obhead_heap_open(session);
    return walk;
}

static bool print_heap(const char *unused)
{
    (void)unused;
    for (const struct obhead_heap_object *object; (object = obhead_heap_next(walk));)
        printf("%" PRIu64 "\t%" PRIu64 "\t%s\n", object->address, object->size, object->type);
    return obhead_heap_close(walk) == OBHEAD_ANSWERED;
}

static bool write_out(void *context, const char *bytes, size_t length)
{
    return fwrite(bytes, 1, length, context) == length;
}

static bool run(const char *line)
{
    struct obhead_output output = {.write = write_out, .context = stdout};
    return obhead_run_line(session, line, &output) == OBHEAD_ANSWERED;
}

static bool refuse_download(void *context, const char *stage, uint64_t done, uint64_t total)
{
    (void)context, (void)done, (void)total;
    return !strstr(stage, "download");
}

static bool run_impatiently(const char *line)
{
    struct obhead_output output = {write_out, refuse_download, .context = stdout};
    return obhead_run_line(session, line, &output) == OBHEAD_ANSWERED;
}

static bool print_stage(void *context, const char *stage, uint64_t done, uint64_t total)
{
    (void)context, (void)done, (void)total;
    return puts(stage) >= 0;
}

static bool discard(void *context, const char *bytes, size_t length)
{
    (void)context, (void)bytes, (void)length;
    return true;
}

/* Prints the stages of a command's work in place of its answer. */
static bool print_stages(const char *line)
{
    struct obhead_output output = {.write = discard, .progress = print_stage};
    return obhead_run_line(session, line, &output) == OBHEAD_ANSWERED;
}

static const struct {
    const char *name;
    bool (*make)(const char *argument);
} calls[] = {
    {"process", open_process},
    {"core", open_core},
    {"print", print},
    {"header", print_header},
    {"attributes", print_attributes},
    {"freeze", freeze},
    {"forget", forget},
    {"open-heap", open_heap},
    {"walk", print_heap},
    {"run", run},
    {"stages", print_stages},
    {"run-impatiently", run_impatiently},
};

int main(void)
{
    session = obhead_session_create(NULL);
    for (char line[4096]; session && fgets(line, sizeof line, stdin);) {
        char *argument = line;
        const char *name = strsep(&argument, " \n");
        argument[strcspn(argument, "\n")] = '\0';
        for (size_t i = 0; i < sizeof calls / sizeof *calls; i++)
            if (!strcmp(calls[i].name, name))
                printf("=%s\n", calls[i].make(argument) ? "" : obhead_message(session));
        (void)fflush(stdout);
    }
    obhead_session_destroy(session);
    return 0;
}
