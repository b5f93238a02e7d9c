#include "command/heap/study.h"

struct study {
    struct heap *heap;
    struct graph *graph;
    struct retention *retention;
    struct account account;
    struct audit audit;
    struct ranking ranking;
    bool has_account;
    bool has_audit;
    bool has_ranking;
};

static void destroy_study(void *kept)
{
    struct study *study = kept;
    ranking_free(&study->ranking);
    audit_free(&study->audit);
    account_free(&study->account);
    retention_destroy(study->retention);
    graph_destroy(study->graph);
    heap_destroy(study->heap);
    free(study);
}

struct heap *study_heap(struct request *request, struct subject *subject)
{
    if (subject->kept)
        return ((struct study *)subject->kept)->heap;
    struct study *study = calloc(1, sizeof *study);
    if ((study || fail_no_memory()) && (study->heap = heap_create(subject->python))) {
        subject_keep(subject, study, destroy_study);
        request_resume(request);
        return study->heap;
    }
    free(study);
    return NULL;
}

bool study_conclude(struct request *request, const struct heap *heap)
{
    if (heap->damage.code)
        report_incomplete(request->report, "%s", heap->damage.message);
    return true;
}

struct graph *study_graph(struct request *request, struct subject *subject)
{
    if (!study_heap(request, subject))
        return NULL;
    struct study *study = subject->kept;
    if (!study->graph)
        study->graph = graph_create(study->heap);
    return study->graph;
}

const struct retention *study_retention(struct request *request, struct subject *subject)
{
    if (!study_graph(request, subject))
        return NULL;
    struct study *study = subject->kept;
    if (!study->retention)
        study->retention = retention_create(study->graph);
    return study->retention;
}

const struct account *study_account(struct request *request)
{
    if (!study_heap(request, request->subject))
        return NULL;
    struct study *study = request->subject->kept;
    if (!study->has_account && !(study->has_account = account_make(study->heap, &study->account)))
        account_free(&study->account);
    return study->has_account ? &study->account : NULL;
}

const struct audit *study_audit(struct request *request)
{
    if (!study_heap(request, request->subject))
        return NULL;
    struct study *study = request->subject->kept;
    if (!study->has_audit && !(study->has_audit = audit_heap(study->heap, &study->audit)))
        audit_free(&study->audit);
    return study->has_audit ? &study->audit : NULL;
}

const struct ranking *study_ranking(struct request *request)
{
    if (!study_retention(request, request->subject))
        return NULL;
    struct study *study = request->subject->kept;
    if (!study->has_ranking &&
        !(study->has_ranking = ranking_make(study->retention, NO_OBJECT, &study->ranking)))
        ranking_free(&study->ranking);
    return study->has_ranking ? &study->ranking : NULL;
}

bool study_id(const struct heap *heap, struct object object, object_id *id)
{
    *id = object_set_id(heap->objects, object.address);
    if (!*id && heap_is_static(heap, object.address))
        return fail(ERROR_NOT_FOUND,
                    "the %s at " ADDRESS
                    " is static, so it is never freed; `obhead referrers` shows who uses it",
                    type_name(heap->python, object.type), object.address);
    return *id || fail(ERROR_NOT_FOUND,
                       ADDRESS " looks like a %s, but no allocator has a live object there; "
                               "`obhead find` lists the live ones",
                       object.address, type_name(heap->python, object.type));
}
