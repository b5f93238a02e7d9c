#include "target/process/smaps.h"

#include "target/internal.h"

#include <string.h>

static bool starts_with(const char *line, const char *prefix)
{
    return strncmp(line, prefix, strlen(prefix)) == 0;
}

static uint64_t size_in(const char *line)
{
    return 1024 * strtoull(line + strcspn(line, " "), NULL, 10);
}

/* Private_ and Shared_ each have a line for clean, dirty and hugetlb pages. */
static void read_field(const char *line, struct smaps_entry *entry)
{
    if (starts_with(line, "Private_"))
        entry->private += size_in(line);
    else if (starts_with(line, "Shared_"))
        entry->shared += size_in(line);
    else if (starts_with(line, "Swap:"))
        entry->swapped = size_in(line);
    else if (starts_with(line, "Pss:"))
        entry->proportional = size_in(line);
    else if (starts_with(line, "VmFlags:"))
        entry->is_undumped = strstr(line, " dd") != NULL;
}

bool smaps_read(pid_t thread, smaps_list *entries)
{
    SCOPED_TEXT(details);
    if (!process_read_file(thread, "smaps", &details))
        return false;
    struct smaps_entry parsed = {0};
    struct smaps_entry *entry = &parsed;
    address_t last_end = 0;
    for (char *rest = details.bytes; rest;) {
        const char *line = strsep(&rest, "\n");
        /* A field's name starts with a capital, and an address has none. */
        if (!*line || (*line >= 'A' && *line <= 'Z')) {
            read_field(line, entry);
            continue;
        }
        char *dash = NULL;
        parsed = (struct smaps_entry){.start = strtoull(line, &dash, 16)};
        parsed.end = *dash == '-' ? strtoull(dash + 1, NULL, 16) : 0;
        entry = &parsed;
        /* A running process may change its mappings between two reads of the list. */
        if (parsed.start < last_end || parsed.end <= parsed.start)
            continue;
        if (!vector_push(entries, parsed))
            return false;
        entry = &entries->items[entries->count - 1];
        last_end = entry->end;
    }
    return true;
}
