/* Finds in /proc what is behind the descriptors of a local process, and who else has to do with it.
 */
#pragma once

#include "base/address_map.h"
#include "base/text.h"
#include "base/vector.h"
#include "target/target.h"

/* Appends a path, "pipe:[4711]" or the like. False for a core, or if the descriptor is not open. */
bool descriptor_read_link(const struct target *target, int descriptor, struct text *out);

struct related_process {
    pid_t pid;
    const char *name;
};

typedef VECTOR(struct related_process) process_list;

/* Reads each of the kernel's tables at most once. Set the first two members, and zero the rest. */
struct descriptor_tables {
    const struct target *target;
    struct arena *arena; /* for the results */
    unsigned read_socket_tables;
    struct address_map sockets; /* descriptions by inode */
    bool has_pipe_ends;
    VECTOR(struct pipe_end) pipe_ends;
};

void descriptor_tables_free(struct descriptor_tables *tables);

/* Describes a socket by its addresses. For anything else, `*description` is the link itself. */
MUST_CHECK bool descriptor_describe(struct descriptor_tables *tables, int descriptor,
                                    const char *link, const char **description);

/* Lists the children and the parent that have this pipe open for writing, or else for reading. */
MUST_CHECK bool descriptor_find_pipe_users(struct descriptor_tables *tables, const char *link,
                                           bool writers, process_list *found);

/* Lists the processes whose lock on the descriptor's file is in the way of one that this waits for.
 */
MUST_CHECK bool descriptor_find_lock_holders(struct descriptor_tables *tables, int descriptor,
                                             process_list *found);

/* Lists the child that the target knows by this id, or for 0 all of its children. */
MUST_CHECK bool descriptor_find_children(struct descriptor_tables *tables, pid_t inner_id,
                                         process_list *found);
