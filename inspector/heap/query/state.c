#include "heap/query/state.h"

#include "base/hash.h"

#include <sqlite3.h>

bool query_state_start(struct query_state *state)
{
    if (!(state->heap = cached_heap(state->cache)))
        return false;
    for (unsigned i = 0; i < state->heap->worker_count; i++) {
        state->evaluators[i].state = state;
        state->evaluators[i].python = state->heap->workers[i].python;
    }
    return true;
}

void query_state_free(struct query_state *state)
{
    for (struct evaluator *each = state->evaluators; each < state->evaluators + MAX_WORKERS;
         each++) {
        vector_for_each (use, &each->uses)
            path_memo_free(&(*use)->memo);
        vector_free(&each->uses);
        address_map_free(&each->attributes);
        text_free(&each->result);
        arena_free(&each->arena);
    }
    text_free(&state->type_note);
    holder_cache_free(&state->holders);
    shortest_paths_free(&state->shortest);
    labeler_free(&state->labeler);
}

int query_status(struct query_state *state, bool succeeded)
{
    if (succeeded)
        return SQLITE_OK;
    state->failure = *error_last();
    return SQLITE_ERROR;
}

bool query_may_continue(const struct query_state *state)
{
    return !state->heap ||
           progress_report(target_progress(state->heap->python->target), "running the query", 0, 0);
}

static struct attribute_use *find_use(const struct evaluator *evaluator, const char *name)
{
    struct attribute_use *use = address_map_get(&evaluator->attributes, hash_string(0, name));
    while (use && strcmp(use->memo.path + 1, name) != 0)
        use = use->next;
    return use;
}

struct attribute_use *evaluator_attribute(struct evaluator *evaluator, const char *name)
{
    struct attribute_use *use = find_use(evaluator, name);
    if (use || !(use = arena_alloc(&evaluator->arena, 1, sizeof *use)))
        return use;
    use->memo.path = arena_printf(&evaluator->arena, ".%s", name);
    use->next = address_map_get(&evaluator->attributes, hash_string(0, name));
    return use->memo.path && vector_push(&evaluator->uses, use) &&
                   address_map_put(&evaluator->attributes, hash_string(0, name), use)
               ? use
               : NULL;
}

/* Forgets every worker's misses of the name. Returns the lowest, or 0 if any worker found it. */
static address_t take_misses(struct query_state *state, const char *name)
{
    address_t lowest = UINT64_MAX;
    for (size_t i = 0; i < MAX_WORKERS; i++) {
        struct attribute_use *use = find_use(&state->evaluators[i], name);
        if (!use)
            continue;
        if (use->was_found || use->first_miss)
            lowest = use->was_found ? 0 : min_u64(lowest, use->first_miss);
        use->first_miss = 0;
    }
    return lowest;
}

const char *query_take_missed_attribute(struct query_state *state, address_t *example)
{
    for (size_t i = 0; i < MAX_WORKERS; i++) {
        vector_for_each (use, &state->evaluators[i].uses) {
            const char *name = (*use)->memo.path + 1;
            if ((*use)->first_miss && (*example = take_misses(state, name)))
                return name;
        }
    }
    return NULL;
}
