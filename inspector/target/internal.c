/* Reads and sets the plain fields of a target. */
#include "target/internal.h"

#include <string.h>

bool target_keep(struct target *target, const char *string, const char **kept)
{
    *kept = string ? arena_copy(&target->arena, string, strlen(string)) : NULL;
    return *kept || !string;
}

bool target_set_machine(struct target *target, const Elf64_Ehdr *header)
{
    target->machine = header->e_machine;
    target->description.architecture = elf_architecture(target->machine, target->description.name);
    return target->description.architecture != NULL;
}

const struct target_description *target_describe(const struct target *target)
{
    return &target->description;
}

const struct progress *target_progress(const struct target *target)
{
    return target->options.progress;
}

uint64_t target_auxiliary_value(const struct target *target, uint64_t type)
{
    Elf64_auxv_t entry;
    for (size_t at = 0; file_range(&target->auxiliary_vector, at, sizeof entry);
         at += sizeof entry) {
        memcpy(&entry, target->auxiliary_vector.bytes + at, sizeof entry);
        if (entry.a_type == type)
            return entry.a_un.a_val;
    }
    return 0;
}

bool target_check_still_there(const struct target *target)
{
    return !target->has_exited ||
           fail(ERROR_MISSING, "%s exited while it was being read; use a core of it instead",
                target->description.name);
}

bool target_is_paused(const struct target *target)
{
    return target->is_in_moment && !target->is_captured;
}

bool target_lose_moment(struct target *target, bool *unmet_need)
{
    *unmet_need = true;
    target->has_lost_moment = true;
    return fail(ERROR_CANCELLED, "%s must be read again", target->description.name);
}
