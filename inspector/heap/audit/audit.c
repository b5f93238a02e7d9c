#include "heap/audit/audit.h"

#include "heap/audit/checks.h"

static int compare_findings(const void *left, const void *right)
{
    const struct finding *first = left;
    const struct finding *second = right;
    if (first->is_doubt != second->is_doubt)
        return first->is_doubt - second->is_doubt;
    if (first->kind != second->kind)
        return (int)first->kind - (int)second->kind;
    if (first->address != second->address)
        return compare_u64(first->address, second->address);
    return strcmp(first->message, second->message);
}

/* A broken link is found from both its ends. A type may have several distinct faults. */
static bool repeats(const struct finding *finding, const struct finding *before)
{
    return finding->kind == before->kind && finding->address == before->address &&
           finding->kind != FINDING_BAD_TYPE_LAYOUT;
}

static void sort_findings(struct audit *audit)
{
    size_t kept = 0;
    vector_sort(&audit->findings, compare_findings);
    vector_for_each (finding, &audit->findings) {
        bool is_repeat = kept && repeats(finding, &audit->findings.items[kept - 1]);
        audit->is_cut |= kept == MAX_FINDINGS && !is_repeat && !finding->is_doubt;
        if (is_repeat || kept == MAX_FINDINGS)
            vector_free(&finding->witnesses);
        else
            audit->findings.items[kept++] = *finding;
    }
    audit->findings.count = kept;
}

/* Marks objects with a bad size or layout, whose secondary findings would hide the cause. */
static bool mark_faulty(struct verify_context *verify)
{
    vector_for_each (finding, &verify->audit->findings) {
        if ((finding->kind == FINDING_BAD_SIZE || finding->kind == FINDING_BAD_TYPE_LAYOUT) &&
            !address_map_put(&verify->faulty, finding->address, verify))
            return false;
    }
    return true;
}

bool audit_heap(struct heap *heap, struct audit *audit)
{
    struct verify_context verify = {.heap = heap, .audit = audit};
    bool done = thread_pointers_read(heap, &verify.thread_pointers) && sweep_objects(&verify) &&
                pools_check(&verify) && mark_faulty(&verify) && refcount_check_run(&verify);
    if (done)
        sort_findings(audit);
    done = done && neighbours_find(&verify);
    thread_pointers_free(&verify.thread_pointers);
    free(verify.balance);
    vector_free(&verify.unindexed);
    address_map_free(&verify.faulty);
    return done;
}

void audit_free(struct audit *audit)
{
    vector_for_each (finding, &audit->findings)
        vector_free(&finding->witnesses);
    vector_free(&audit->findings);
    arena_free(&audit->arena);
    audit->is_cut = false;
}
