#include "target/relation.h"

#include "target/internal.h"

#include <string.h>

/* The kernel draws these bytes at each execve(), and fork() keeps them. */
struct random_bytes {
    uint8_t bytes[16];
};

static bool read_random(struct target *target, struct random_bytes *random)
{
    address_t address = target_auxiliary_value(target, AT_RANDOM);
    return address && target_read(target, address, random, sizeof *random);
}

/* A core has the id in the process's own namespace, but gcore records the one that it saw. */
static bool has_id(const struct target *target, pid_t id)
{
    return id && (id == target->description.pid || id == target->own_pid);
}

static enum kinship find_kinship(struct target *first, struct target *second)
{
    struct random_bytes ours;
    struct random_bytes theirs;
    if (!read_random(first, &ours) || !read_random(second, &theirs))
        return KINSHIP_UNKNOWN;
    if (memcmp(&ours, &theirs, sizeof ours) != 0)
        return KINSHIP_UNRELATED;
    if (!first->description.pid || !second->description.pid)
        return KINSHIP_UNKNOWN;
    return has_id(first, second->description.pid) || has_id(first, second->own_pid)
               ? KINSHIP_SAME_PROCESS
               : KINSHIP_FORKED;
}

/* Returns 0 if the time is not known. */
static double time_of(const struct target *target)
{
    return target->copied_at > 0 ? target->copied_at : target->written_at;
}

struct relation target_relation(struct target *first, struct target *second)
{
    enum kinship kinship = find_kinship(first, second);
    return (struct relation){
        .kinship = kinship,
        .is_reversed = kinship == KINSHIP_SAME_PROCESS && time_of(second) > 0 &&
                       time_of(second) < time_of(first),
        .has_file_time = first->copied_at <= 0 || second->copied_at <= 0,
    };
}
