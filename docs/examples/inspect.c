/*
 * Shows an object of a Python process or core, and how much memory its class takes. C or C++:
 *
 *     cc inspect.c $(pkg-config --cflags --libs obhead) -o inspect
 *     ./inspect 4711 __main__.order
 */
#include <obhead/objects.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool open_target(struct obhead_session *session, const char *name)
{
    char *end = NULL;
    long pid = strtol(name, &end, 10);
    return *end ? obhead_open_core(session, name, NULL)
                : obhead_open_process(session, (int)pid, NULL);
}

static bool show_attributes(struct obhead_session *session, uint64_t address)
{
    struct obhead_limits limits = {10, 2, true};
    struct obhead_attributes *attributes = obhead_list_attributes(session, address, &limits);
    if (!attributes)
        return false;
    for (size_t i = 0; i < attributes->count; i++) {
        const struct obhead_attribute *attribute = &attributes->items[i];
        if (!attribute->owner && attribute->value.repr)
            printf("  %s = %s\n", attribute->value.name, attribute->value.repr);
    }
    if (attributes->damage)
        printf("  and perhaps more: %s\n", attributes->damage);
    obhead_free_attributes(attributes);
    return true;
}

static bool show_instances(struct obhead_session *session, const char *type)
{
    struct obhead_heap_walk *walk = obhead_heap_open(session);
    if (!walk)
        return false;
    uint64_t count = 0;
    uint64_t bytes = 0;
    for (const struct obhead_heap_object *object; (object = obhead_heap_next(walk));) {
        if (!strcmp(object->type, type)) {
            count++;
            bytes += object->size;
        }
    }
    if (obhead_heap_close(walk) != OBHEAD_ANSWERED)
        return false;
    printf("instances: %" PRIu64 ", in %" PRIu64 " bytes\n", count, bytes);
    return true;
}

static bool show_object(struct obhead_session *session, const char *path)
{
    struct obhead_value value;
    struct obhead_header header;
    if (!obhead_resolve(session, 0, path, &value) ||
        !obhead_read_header(session, value.address, &header))
        return false;
    printf("%s at 0x%" PRIx64 ", refcount %" PRId64 "\n", header.type, value.address,
           header.refcount);

    /* The session's strings last only until the next call. */
    char type[256];
    snprintf(type, sizeof type, "%s", header.type);
    return show_attributes(session, value.address) && show_instances(session, type);
}

static bool write_to_file(void *file, const char *bytes, size_t length)
{
    return fwrite(bytes, 1, length, (FILE *)file) == length;
}

static bool show_holders(struct obhead_session *session, const char *path)
{
    const char *words[] = {"why", path};
    struct obhead_output output = {write_to_file, NULL, stdout, 0, false, false};
    return obhead_run(session, 2, words, &output) != OBHEAD_NO_ANSWER;
}

int main(int argc, char **argv)
{
    if (argc != 3) {
        fputs("usage: inspect PID_OR_CORE PATH\n", stderr);
        return 2;
    }
    struct obhead_session *session = obhead_session_create(NULL);
    bool shown = session && open_target(session, argv[1]) && show_object(session, argv[2]) &&
                 show_holders(session, argv[2]);
    if (!shown)
        fprintf(stderr, "inspect: %s\n", session ? obhead_message(session) : "out of memory");
    obhead_session_destroy(session);
    return shown ? 0 : 2;
}
