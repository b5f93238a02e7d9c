#include "target/process/descriptors.h"

#include "target/internal.h"

#include <arpa/inet.h>
#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/xattr.h>

enum {
    TCP_STATE_CONNECTING = 2,
    TCP_STATE_LISTENING = 10,
    MOST_PARENT_DESCRIPTORS = 1024, /* a supervisor of many services takes too long to search */
    MOST_COLUMNS = 10,              /* of a table, that are used */
};

typedef VECTOR(pid_t) pid_list;

/* Each table of /proc/PID/net, with the name that its sockets give as their protocol. */
static const struct socket_table {
    const char *file;
    const char *protocol;
    const char *label;
    int family;
} socket_tables[] = {
    {"net/tcp", "TCP", "TCP", AF_INET},
    {"net/tcp6", "TCPv6", "TCP", AF_INET6},
    {"net/udp", "UDP", "UDP", AF_INET},
    {"net/udp6", "UDPv6", "UDP", AF_INET6},
    {"net/unix", "UNIX", "Unix socket", AF_UNIX},
    {"net/unix", "UNIX-STREAM", "Unix socket", AF_UNIX},
};

void descriptor_tables_free(struct descriptor_tables *tables)
{
    address_map_free(&tables->sockets);
    vector_free(&tables->pipe_ends);
}

bool descriptor_read_link(const struct target *target, int descriptor, struct text *out)
{
    char link[PATH_MAX];
    ssize_t length =
        target->live_thread
            ? readlink(proc_path(target->live_thread, "fd/%d", descriptor).text, link, sizeof link)
            : -1;
    if (length > 0)
        text_append_bytes(out, link, (size_t)length);
    return length > 0;
}

/* Returns the inode in a link such as "pipe:[4711]", or 0 if it has another prefix. */
static uint64_t inode_of(const char *link, const char *prefix)
{
    size_t length = strlen(prefix);
    return strncmp(link, prefix, length) == 0 ? strtoull(link + length, NULL, 10) : 0;
}

/* Splits a line at its blanks. The columns that it lacks are empty. */
static void split_columns(char *line, const char *columns[static MOST_COLUMNS])
{
    char *rest = NULL;
    for (size_t i = 0; i < MOST_COLUMNS; i++) {
        const char *column = strtok_r(i ? NULL : line, " ", &rest);
        columns[i] = column ? column : "";
    }
}

/* The kernel prints each 32 bits of the address as a number, and then the port. Returns the port.
 */
static unsigned append_endpoint(struct text *out, int family, const char *column)
{
    uint32_t words[4] = {0};
    char host[INET6_ADDRSTRLEN] = "";
    const char *colon = strchrnul(column, ':');
    for (size_t i = 0; i < COUNT_OF(words) && column + 8 * i + 8 <= colon; i++) {
        char digits[9] = "";
        memcpy(digits, column + 8 * i, 8);
        words[i] = (uint32_t)strtoul(digits, NULL, 16);
    }
    unsigned port = *colon ? (unsigned)strtoul(colon + 1, NULL, 16) : 0;
    inet_ntop(family, words, host, sizeof host);
    text_printf(out, family == AF_INET6 ? "[%s]:%u" : "%s:%u", host, port);
    return port;
}

/* Returns the inode of the socket on this line. */
static uint64_t describe_socket(const struct socket_table *table, char *line, struct text *out)
{
    const char *columns[MOST_COLUMNS];
    split_columns(line, columns);
    text_printf(out, "%s ", table->label);
    if (table->family == AF_UNIX) {
        text_append(out, *columns[7] ? columns[7] : "without a name");
        return strtoull(columns[6], NULL, 10);
    }
    SCOPED_TEXT(peer);
    unsigned long state = strtoul(columns[3], NULL, 16);
    if (state == TCP_STATE_LISTENING)
        text_append(out, "listening on ");
    append_endpoint(out, table->family, columns[1]);
    if (append_endpoint(&peer, table->family, columns[2]))
        text_printf(out, " %s %s", state == TCP_STATE_CONNECTING ? "connecting to" : "to",
                    text_string(&peer));
    return strtoull(columns[9], NULL, 10);
}

static bool read_socket_table(struct descriptor_tables *tables, const struct socket_table *table)
{
    SCOPED_TEXT(file);
    SCOPED_TEXT(description);
    process_read_file(tables->target->live_thread, table->file, &file);
    for (char *rest = file.bytes; rest;) {
        text_truncate(&description, 0);
        uint64_t inode = describe_socket(table, strsep(&rest, "\n"), &description);
        char *kept = inode ? text_keep(&description, tables->arena) : NULL;
        if (inode && !(kept && address_map_put(&tables->sockets, inode, kept)))
            return false;
    }
    return true;
}

bool descriptor_describe(struct descriptor_tables *tables, int descriptor, const char *link,
                         const char **description)
{
    uint64_t inode = inode_of(link, "socket:[");
    char protocol[32] = "";
    if (inode)
        getxattr(proc_path(tables->target->live_thread, "fd/%d", descriptor).text,
                 "system.sockprotoname", protocol, sizeof protocol - 1);
    for (size_t i = 0; i < COUNT_OF(socket_tables); i++) {
        if (strcmp(socket_tables[i].protocol, protocol) != 0 || tables->read_socket_tables >> i & 1)
            continue;
        tables->read_socket_tables |= 1U << i;
        if (!read_socket_table(tables, &socket_tables[i]))
            return false;
    }
    const char *socket = address_map_get(&tables->sockets, inode);
    *description = socket ? socket : link;
    return true;
}

static bool add_process(struct descriptor_tables *tables, pid_t pid, process_list *found)
{
    SCOPED_TEXT(name);
    struct related_process process = {.pid = pid};
    vector_for_each (known, found) {
        if (known->pid == pid)
            return true;
    }
    if (process_read_file(pid, "comm", &name) && name.length) {
        text_truncate(&name, name.length - 1);
        if (!(process.name = text_keep(&name, tables->arena)))
            return false;
    }
    return vector_push(found, process);
}

static bool add_children_of_thread(void *children, pid_t thread)
{
    SCOPED_TEXT(file);
    file_read(proc_path(thread, "task/%d/children", thread).text, &file);
    char *rest = (char *)text_string(&file);
    for (pid_t pid = 0; (pid = (pid_t)strtol(rest, &rest, 10));) {
        if (!vector_push((pid_list *)children, pid))
            return false;
    }
    return true;
}

static bool list_children(pid_t pid, pid_list *children)
{
    return process_each_thread(pid, add_children_of_thread, children) ||
           error_last()->code == ERROR_NOT_FOUND;
}

bool descriptor_find_children(struct descriptor_tables *tables, pid_t inner_id, process_list *found)
{
    CLEANUP(vector_free) pid_list children = {0};
    SCOPED_TEXT(status);
    if (!tables->target->live_thread)
        return true;
    if (!list_children(tables->target->description.pid, &children))
        return false;
    vector_for_each (child, &children) {
        bool is_wanted = !inner_id || (process_read_file(*child, "status", &status) &&
                                       status_innermost_id(&status, "NStgid", *child) == inner_id);
        if (is_wanted && !add_process(tables, *child, found))
            return false;
    }
    return true;
}

uint64_t pipe_inode(const char *link)
{
    return inode_of(link, "pipe:[");
}

/* The permissions of a descriptor's link show how it was opened. */
bool pipe_ends_add(pid_t pid, pipe_end_list *ends)
{
    DIR *folder = opendir(proc_path(pid, "fd").text);
    bool is_kept = true;
    for (const struct dirent *entry = NULL; folder && is_kept && (entry = readdir(folder));) {
        char link[32] = "";
        struct stat status;
        uint64_t inode = readlinkat(dirfd(folder), entry->d_name, link, sizeof link - 1) > 0
                             ? pipe_inode(link)
                             : 0;
        if (inode && fstatat(dirfd(folder), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0)
            is_kept = vector_push(ends, (struct pipe_end){inode, pid, status.st_mode & S_IRUSR,
                                                          status.st_mode & S_IWUSR});
    }
    if (folder)
        closedir(folder);
    return is_kept;
}

static bool read_pipe_ends(struct descriptor_tables *tables)
{
    CLEANUP(vector_free) pid_list relatives = {0};
    CLEANUP(vector_free) pid_list siblings = {0};
    SCOPED_TEXT(status);
    tables->has_pipe_ends = true;
    process_read_file(tables->target->live_thread, "status", &status);
    pid_t own = tables->target->description.pid;
    pid_t parent = (pid_t)status_number(&status, "PPid", 10);
    bool is_parent_small = process_read_file(parent, "status", &status) &&
                           status_number(&status, "FDSize", 10) <= MOST_PARENT_DESCRIPTORS;
    if (!list_children(own, &relatives) || (is_parent_small && !vector_push(&relatives, parent)) ||
        !list_children(parent, &siblings))
        return false;
    /* The stages of a pipeline share a process group, which the services of an init do not. */
    vector_for_each (pid, &siblings) {
        if (*pid != own && *pid != getpid() && getpgid(*pid) == getpgid(own) &&
            !vector_push(&relatives, *pid))
            return false;
    }
    vector_for_each (pid, &relatives) {
        if (!pipe_ends_add(*pid, &tables->pipe_ends))
            return false;
    }
    return true;
}

bool descriptor_find_pipe_users(struct descriptor_tables *tables, const char *link, bool writers,
                                process_list *found)
{
    uint64_t inode = pipe_inode(link);
    if (inode && !tables->has_pipe_ends && !read_pipe_ends(tables))
        return false;
    vector_for_each (end, &tables->pipe_ends) {
        if (end->inode == inode && (writers ? end->is_for_writing : end->is_for_reading) &&
            !add_process(tables, end->pid, found))
            return false;
    }
    return true;
}

/* In /proc/locks, "3: FLOCK ADVISORY WRITE 4711 08:01:1234 0 EOF" is followed by its waiters, which
 * have "->" as their second column. */
bool descriptor_find_lock_holders(struct descriptor_tables *tables, int descriptor,
                                  process_list *found)
{
    SCOPED_TEXT(locks);
    SCOPED_TEXT(details);
    file_read(proc_path(tables->target->live_thread, "fdinfo/%d", descriptor).text, &details);
    uint64_t inode = status_number(&details, "ino", 10); /* from Linux 5.14 */
    pid_t holder = 0;
    file_read("/proc/locks", &locks);
    for (char *rest = locks.bytes; rest;) {
        const char *columns[MOST_COLUMNS];
        split_columns(strsep(&rest, "\n"), columns);
        const char *last_colon = strrchr(columns[6], ':');
        if (strcmp(columns[1], "->") != 0)
            holder = (pid_t)strtol(columns[4], NULL, 10);
        else if (strtol(columns[5], NULL, 10) == tables->target->description.pid && holder > 0 &&
                 last_colon && (!inode || strtoull(last_colon + 1, NULL, 10) == inode) &&
                 !add_process(tables, holder, found))
            return false;
    }
    return true;
}
