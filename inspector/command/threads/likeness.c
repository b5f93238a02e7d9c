/* Ids, addresses and the names of owners differ between like workers, so none of them counts. */
#include "command/threads/likeness.h"

#include "base/hash.h"

#include <stdio.h>

/* Returns false if the value is too long to compare. */
static bool hash_value(struct value_cache *values, address_t address, uint64_t *hash)
{
    const struct kept_ref *ref = value_cache_keep(values, address);
    if (ref)
        *hash = hash_bytes(*hash, text_string(&ref->repr), ref->repr.length);
    return ref || !address;
}

/* Returns false if the owner has something to show that no other process may stand for. */
static bool hash_owner(struct value_cache *values, const struct stack_owner *owner, uint64_t *hash)
{
    const struct wait *wait = &owner->wait;
    bool is_plain = !owner->damage;
    *hash = hash_mix(hash_mix(owner->group.size, owner->is_running), wait->kind);
    *hash = hash_mix(hash_string(*hash, wait->type), wait->has_timeout);
    if (wait->expression && *wait->expression != '@')
        *hash = hash_string(*hash, wait->expression);
    if (owner->kind == STACK_OF_THREAD)
        *hash = hash_mix(hash_mix(*hash, owner->thread.run_state), owner->thread.is_collecting);
    else
        *hash = hash_mix(hash_mix(*hash, owner->task.kind), owner->task.state);
    vector_for_each (frame, &owner->frames) {
        *hash = hash_string(hash_string(*hash, frame->code->function), frame->code->file);
        *hash = hash_mix(*hash, (uint64_t)frame->line);
        for (size_t i = 0; i < frame->local_count; i++)
            is_plain = is_plain && hash_value(values, frame->locals[i].value, hash);
    }
    return is_plain && hash_value(values, owner->raised.value, hash) &&
           hash_value(values, owner->handled.value, hash);
}

void likeness_describe(struct process_digest *digest, const struct stack_snapshot *snapshot,
                       struct value_cache *values, const char *nouns)
{
    bool is_plain = !snapshot->deadlocks.count && !snapshot->options.samples;
    uint64_t sum = 1; /* a sum, because the order of the owners does not matter */
    size_t count = 0;
    vector_for_each (first, &snapshot->listed) {
        uint64_t hash = 0;
        is_plain = is_plain && (!(*first)->is_shown || hash_owner(values, *first, &hash));
        sum += hash_mix(hash, (*first)->group.size);
        count += (*first)->group.size;
    }
    digest->likeness = is_plain ? sum : 0;
    snprintf(digest->summary, sizeof digest->summary, "%zu %.*s%s", count,
             (int)strlen(nouns) - (count == 1), nouns,
             snapshot->deadlocks.count ? ", deadlock" : "");
}
