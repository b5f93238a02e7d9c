#include "runtime/given_name.h"

#include "object/identifier.h"
#include "object/sharing.h"

static const char *const numbered_names[] = {
    "Dummy-", "Greenlet-", "Task-", "Thread-", "ThreadPoolExecutor-", "asyncio_",
};

/* Since 3.10, threading adds the name of the thread's function: "Thread-1 (serve)". */
static bool is_numbered(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(numbered_names); i++) {
        size_t length = strlen(numbered_names[i]);
        if (strncmp(name, numbered_names[i], length) != 0)
            continue;
        const char *rest = name + length + strspn(name + length, "0123456789_");
        return !*rest || (strncmp(rest, " (", 2) == 0 &&
                          strcmp(rest + 2 + identifier_length(rest + 2), ")") == 0);
    }
    return false;
}

/* The compiler interns the constants that look like identifiers. */
static bool is_constant(struct python *python, address_t string)
{
    struct object object;
    struct sharing sharing;
    return object_open(python, string, &object) && sharing_of(python, object, &sharing) &&
           sharing.is_interned;
}

const char *given_name_to_show(struct python *python, address_t string, const char *name)
{
    bool is_shown =
        !python->hides_computed_names || !name || is_numbered(name) || is_constant(python, string);
    return is_shown ? name : NULL;
}
