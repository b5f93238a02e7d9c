/* Finds in /proc what is behind the descriptors of a local process, and who else has to do with it.
 */
#pragma once

#include "base/address_map.h"
#include "base/text.h"
#include "base/vector.h"
#include "target/target.h"

/* Appends a path, "pipe:[4711]" or the like. False for a core, or if the descriptor is not open. */
bool descriptor_read_link(const struct target *target, int descriptor, struct text *out);

struct pipe_end {
    uint64_t inode;
    pid_t pid;
    bool is_for_reading;
    bool is_for_writing;
};

typedef VECTOR(struct pipe_end) pipe_end_list;

/* Returns the inode if the link is that of an unnamed pipe, or else 0. */
uint64_t pipe_inode(const char *link);

/* Appends the ends of unnamed pipes that a process has open, as far as /proc shows them to us. */
MUST_CHECK bool pipe_ends_add(pid_t pid, pipe_end_list *ends);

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
    pipe_end_list pipe_ends;
};

void descriptor_tables_free(struct descriptor_tables *tables);

/* Describes a socket by its addresses. For anything else, `*description` is the link itself. */
MUST_CHECK bool descriptor_describe(struct descriptor_tables *tables, int descriptor,
                                    const char *link, const char **description);

/* Lists the children, parent and siblings that have this pipe open for writing, or else for
 * reading. */
MUST_CHECK bool descriptor_find_pipe_users(struct descriptor_tables *tables, const char *link,
                                           bool writers, process_list *found);

/* Lists the processes whose lock on the descriptor's file is in the way of one that this waits for.
 */
MUST_CHECK bool descriptor_find_lock_holders(struct descriptor_tables *tables, int descriptor,
                                             process_list *found);

/* Lists the child that the target knows by this id, or for 0 all of its children. */
MUST_CHECK bool descriptor_find_children(struct descriptor_tables *tables, pid_t inner_id,
                                         process_list *found);
