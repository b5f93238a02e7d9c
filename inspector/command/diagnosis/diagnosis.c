#include "command/diagnosis/diagnosis.h"

#include "command/diagnosis/crash_problems.h"
#include "command/diagnosis/memory_problems.h"
#include "command/diagnosis/wait_problems.h"
#include "command/session.h"
#include "command/threads/owners.h"
#include "runtime/waits/names.h"

enum {
    MOST_NAMED_GROUPS = 200
};

static void note_gap(struct diagnosis *diagnosis, enum diagnosis_part part, const char *reason)
{
    if (reason && !diagnosis->gaps[part].length)
        text_append(&diagnosis->gaps[part], reason);
}

/* Call this after a failure. Returns whether the other parts can still be read. */
static bool survive(struct diagnosis *diagnosis, enum diagnosis_part part)
{
    const struct error *error = error_last();
    if (error->code == ERROR_CANCELLED || error->code == ERROR_NO_MEMORY)
        return false;
    note_gap(diagnosis, part, error->message);
    return true;
}

static void name_target(const struct request *request, const struct subject *subject,
                        struct text *words)
{
    static const char *const file_options[] = {"exe", "sysroot", "debug-file", "layout"};
    const struct invocation *invocation = request->invocation;
    const char *name = subject->name ? subject->name : invocation->target;
    if (invocation->has_target && !subject->name)
        return;
    if (subject_is_process(subject))
        text_printf(words, "%s%d%c", request_option(request, "pid") ? "--pid=" : "",
                    target_describe(subject->target)->pid, 0);
    else
        text_printf(words, "%s%s%c", *name == '-' ? "./" : "", name, 0);
    for (size_t i = 0; i < COUNT_OF(file_options); i++) {
        const char *path = request_option(request, file_options[i]);
        if (path)
            text_printf(words, "--%s%c%s%c", file_options[i], 0, path, 0);
    }
}

/* A thread that was stopped while it entered a frame has no damage worth a second pause. */
static const char *lasting_damage(const struct stack_snapshot *snapshot)
{
    bool has_passing_damage = false;
    vector_for_each (owner, &snapshot->owners) {
        if (owner->damage && !owner->is_running)
            return owner->damage;
        has_passing_damage |= owner->damage != NULL;
    }
    return has_passing_damage &&
                   target_describe(snapshot->reader.python->target)->kind == TARGET_PROCESS
               ? NULL
               : snapshot->reader.damage;
}

static bool read_stacks(struct diagnosis *diagnosis, enum diagnosis_part part,
                        struct subject *subject)
{
    struct stack_snapshot *snapshot =
        part == PART_THREADS ? &diagnosis->threads : &diagnosis->tasks;
    snapshot->options = (struct stack_options){.limit = MOST_NAMED_GROUPS,
                                               .groups_owners = true,
                                               .puts_largest_first = true,
                                               .finder = heap_cache_finder(&subject->heap_cache)};
    snapshot->reader = frame_reader_start(subject->python);
    if ((part == PART_THREADS ? stack_snapshot_read_threads
                              : stack_snapshot_read_tasks)(snapshot) &&
        waits_find_names(snapshot)) {
        note_gap(diagnosis, part, lasting_damage(snapshot));
        return true;
    }
    stack_snapshot_free(snapshot);
    return survive(diagnosis, part);
}

static bool read_crash(const struct request *request, struct subject *subject,
                       struct diagnosis *diagnosis)
{
    struct stack_options options = {0};
    if (subject == request->subject)
        owners_add_signal(request, &options);
    if (crash_explain(subject->python, options, &diagnosis->crash))
        return true;
    crash_free(&diagnosis->crash);
    return survive(diagnosis, PART_CRASH);
}

static bool add_crash_and_corruption(struct diagnosis *diagnosis, struct heap_cache *cache)
{
    CLEANUP(shortest_paths_free) struct shortest_paths paths = {0};
    const struct audit *audit = NULL;
    bool has_paths = false;
    if ((!(diagnosis->heap = cached_heap(cache)) || !(audit = cached_audit(cache))) &&
        !survive(diagnosis, PART_CORRUPTION))
        return false;
    if (diagnosis->heap && diagnosis->heap->damage.code)
        note_gap(diagnosis, PART_CORRUPTION, diagnosis->heap->damage.message);
    if (audit && audit->findings.count && !audit->findings.items->is_doubt) {
        struct graph *graph = cached_graph(cache);
        has_paths = graph && finding_paths_find(graph, audit, &paths);
        if (!has_paths && !survive(diagnosis, PART_CORRUPTION))
            return false;
    }
    if (crash_problems_add(&diagnosis->problems, &diagnosis->crash, audit,
                           has_paths ? &paths : NULL))
        return true;
    if (!survive(diagnosis, PART_CORRUPTION))
        return false;
    problem_list_free(&diagnosis->problems);
    return crash_problems_add(&diagnosis->problems, &diagnosis->crash, audit, NULL);
}

static bool add_waits(struct diagnosis *diagnosis)
{
    struct problem_list *problems = &diagnosis->problems;
    return wait_problems_add_deadlocks(problems, &diagnosis->threads) &&
           wait_problems_add_deadlocks(problems, &diagnosis->tasks) &&
           (diagnosis->crash.kind || (wait_problems_add_contention(problems, &diagnosis->threads) &&
                                      wait_problems_add_contention(problems, &diagnosis->tasks)));
}

static int compare_sizes(const void *left, const void *right)
{
    const struct problem *first = left;
    const struct problem *second = right;
    int order = compare_u64(second->bytes, first->bytes);
    return order ? order : strcmp(text_string(&first->summary), text_string(&second->summary));
}

static bool add_memory(struct diagnosis *diagnosis, struct heap_cache *cache)
{
    struct problem_list *problems = &diagnosis->problems;
    const struct memory_regions *regions = &diagnosis->regions;
    size_t first = problems->all.count;
    if (!diagnosis->heap) {
        note_gap(diagnosis, PART_MEMORY, text_string(&diagnosis->gaps[PART_CORRUPTION]));
        return true;
    }
    if (!(diagnosis->has_regions = memory_problems_measure(cache, &diagnosis->regions)))
        return survive(diagnosis, PART_MEMORY);
    if ((!memory_problems_add_holders(problems, cache, regions) &&
         !survive(diagnosis, PART_MEMORY)) ||
        (!memory_problems_add_unheld(problems, cache, regions) && !survive(diagnosis, PART_MEMORY)))
        return false;
    if (problems->all.count > first)
        qsort(problems->all.items + first, problems->all.count - first, sizeof *problems->all.items,
              compare_sizes);
    return memory_problems_add_waste(problems, cache, regions) || survive(diagnosis, PART_MEMORY);
}

bool diagnosis_make(const struct request *request, struct subject *subject, bool wants_first_only,
                    struct diagnosis *diagnosis)
{
    diagnosis->problems.target_words = &diagnosis->target_words;
    name_target(request, subject, &diagnosis->target_words.words);
    return read_crash(request, subject, diagnosis) &&
           read_stacks(diagnosis, PART_THREADS, subject) &&
           read_stacks(diagnosis, PART_TASKS, subject) &&
           add_crash_and_corruption(diagnosis, subject->heap_cache) && add_waits(diagnosis) &&
           ((wants_first_only && diagnosis->problems.all.count) ||
            add_memory(diagnosis, subject->heap_cache));
}

void diagnosis_free(struct diagnosis *diagnosis)
{
    problem_list_free(&diagnosis->problems);
    crash_free(&diagnosis->crash);
    stack_snapshot_free(&diagnosis->threads);
    stack_snapshot_free(&diagnosis->tasks);
    memory_regions_free(&diagnosis->regions);
    for (size_t part = 0; part < PART_COUNT; part++)
        text_free(&diagnosis->gaps[part]);
    command_line_free(&diagnosis->target_words);
}
