/* Finds dangling references and counts that are too low, and decides which of them are certain. */
#include "heap/audit/checks.h"
#include "heap/audit/ended_interpreter.h"
#include "heap/declared_word.h"
#include "target/modules/module.h"

enum {
    INTERNED_REFERENCES = 2, /* Objects/unicodeobject.c: the table's are uncounted */
};

struct suspect {
    struct dead_object dead; /* OBJECT_ALIVE for a count that seems too low */
    int64_t allowed;         /* this many references are not a fault */
    int64_t refcount;
    int64_t certain; /* the witnesses that no thread could be changing */
};

struct refcount_check {
    struct verify_context *verify;
    root_list roots;
    root_list variables;
    struct ended_interpreter ended;
    VECTOR(struct suspect) suspects;
    struct address_map by_address;
};

static void refcount_check_free(struct refcount_check *check)
{
    vector_for_each (suspect, &check->suspects) {
        text_free(&suspect->dead.message);
        vector_free(&suspect->dead.finding.witnesses);
    }
    vector_free(&check->suspects);
    vector_free(&check->roots);
    vector_free(&check->variables);
    free(check->ended.is_reached);
    address_map_free(&check->by_address);
}

/* The top of a running value stack is not known, so of the roots only variables are counted. */
static bool count_variables(struct refcount_check *check)
{
    struct verify_context *verify = check->verify;
    if (!roots_list(verify->heap, &check->roots))
        return false;
    vector_for_each (root, &check->roots) {
        if (root->kind != ROOT_LOCAL || !root->is_counted)
            continue;
        object_id id = object_set_id(verify->heap->objects, root->object);
        verify->balance[id] -= id != NO_OBJECT;
        if (!vector_push(&check->variables, *root) ||
            (!id && !vector_push(&verify->unindexed, root->object)))
            return false;
    }
    return true;
}

static bool suspect_unindexed(struct refcount_check *check)
{
    struct verify_context *verify = check->verify;
    vector_for_each (address, &verify->unindexed) {
        struct suspect suspect = {0};
        if (!dead_object_examine(verify->heap->workers, *address, &suspect.dead) ||
            (suspect.dead.state != OBJECT_ALIVE && !vector_push(&check->suspects, suspect))) {
            text_free(&suspect.dead.message);
            return false;
        }
    }
    return true;
}

static bool is_interned(struct python *python, struct object object)
{
    const struct layout *layout = python->layout;
    uint64_t state = 0;
    if (object.type->kind_id == KIND_BYTE_STRING)
        return read_field(python, object.address, layout->byte_string.interned, &state) && state;
    return object.type->kind_id == KIND_STR && !python->features.python2 &&
           read_field(python, object.address, layout->ascii.interned, &state) && state;
}

/* In a free-threaded build each thread may keep part of the count of a dict of globals. */
static bool has_counts_elsewhere(struct python *python, struct object object)
{
    return python->features.free_threaded && is_dict(object) &&
           declared_word(python, python->layout->dict.shape, object.address, "_ma_watcher_tag") >>
               DICT_UNIQUE_ID_SHIFT;
}

/* A type that is no heap type is never freed, so C code may be careless with its count, as numpy 1
 * is with its DType classes. Later Pythons make such types immortal. */
static bool is_static_type(struct python *python, struct object object)
{
    const struct type *type =
        object.type->kind_id == KIND_TYPE ? type_at(python, object.address) : NULL;
    return type && !(type->flags & TYPE_FLAG_HEAP);
}

static bool suspect_counts(struct refcount_check *check)
{
    struct heap *heap = check->verify->heap;
    const int32_t *balance = check->verify->balance;
    for (object_id id = 1; id <= heap->objects->count; id++) {
        struct heap_object found;
        if (balance[id] >= 0)
            continue;
        if (!heap_object_by_id(heap, id, &found))
            return false;
        int64_t uncounted = is_interned(heap->python, found.object) ? INTERNED_REFERENCES : 0;
        if (balance[id] + uncounted >= 0 || has_counts_elsewhere(heap->python, found.object) ||
            is_static_type(heap->python, found.object))
            continue;
        int64_t count = heap_refcount(heap->python, &found).count;
        struct suspect suspect = {.allowed = count + uncounted, .refcount = count};
        suspect.dead.finding = (struct finding){
            .kind = FINDING_REFCOUNT_TOO_LOW,
            .address = found.object.address,
        };
        if (!vector_push(&check->suspects, suspect))
            return false;
    }
    return true;
}

/* Whether the holder is untracked, and no object or variable refers to it. */
static bool is_private(const struct verify_context *verify, struct worker *worker,
                       const struct heap_object *holder)
{
    return verify->balance[holder->id] == heap_refcount(worker->python, holder).count &&
           !collector_tracks(worker, holder);
}

static bool has_faulty_words(const struct verify_context *verify, struct object object)
{
    if (object.type->kind_id != KIND_TYPE && address_map_get(&verify->faulty, object.address))
        return true;
    for (const struct type *type = object.type; type; type = type->base) {
        if (address_map_get(&verify->faulty, type->address))
            return true;
    }
    return false;
}

/* Objects/descrobject.c: old releases keep an uncleared tuple for a property's getter. */
static bool is_spare_arguments(const struct verify_context *verify, struct worker *worker,
                               const struct heap_object *holder)
{
    return worker->python->version < PROPERTY_KEEPS_ARGUMENTS_BEFORE &&
           holder->object.type->kind_id == KIND_TUPLE && is_private(verify, worker, holder);
}

/* An extension need not own what a read-only member points to. */
static bool is_read_only_member(struct python *python, struct object holder, address_t location)
{
    for (const struct type *type = holder.type; type && type != holder.type->kind_type;
         type = type->base) {
        for (size_t i = 0; i < type->member_count; i++) {
            if (holder.address + type->members[i].offset == location)
                return type->members[i].read_only && type_is_from_c(python, type);
        }
    }
    return false;
}

/* An extension with its own tp_dealloc need not count its instances in their type's count. */
static bool may_borrow_type(struct python *python, const struct type *type)
{
    address_t dealloc = view_get(type->view, python->layout->type.dealloc);
    return (python->version < C_INSTANCES_OWN_TYPE_SINCE ||
            target_module_at(python->target, dealloc) != python->layout->interpreter) &&
           type_is_from_c(python, type);
}

static bool may_be_borrowed(struct python *python, struct object holder,
                            const struct reference *reference)
{
    if (reference->kind == REFERENCE_TYPE)
        return may_borrow_type(python, holder.type);
    return is_read_only_member(python, holder, reference->location);
}

/* Until a new object is stored or tracked, its fields may hold anything. */
static bool is_being_made(const struct verify_context *verify, struct worker *worker,
                          const struct heap_object *holder)
{
    return is_private(verify, worker, holder) &&
           pointer_set_has_block(&verify->thread_pointers.any, worker, holder->object.address);
}

/* Py_DECREF() of a field that is cleared only afterwards may run any code meanwhile. */
static bool is_being_released(const struct verify_context *verify, struct worker *worker,
                              struct object holder, const struct suspect *suspect)
{
    const struct pointer_set *pointers = &verify->thread_pointers.any;
    return suspect->dead.state == OBJECT_DYING &&
           pointer_set_has_range(pointers, suspect->dead.finding.address, 1) &&
           pointer_set_has_object(pointers, worker, holder);
}

static bool add_witness(struct heap *heap, struct suspect *suspect, struct witness witness,
                        bool is_certain)
{
    struct finding *finding = &suspect->dead.finding;
    pthread_mutex_lock(&heap->lock);
    suspect->certain += is_certain;
    return heap_unlock(heap, finding->witness_count++ >= MAX_WITNESSES ||
                                 vector_push(&finding->witnesses, witness));
}

struct holder_scan {
    const struct refcount_check *check;
    const struct heap_object *holder;
    int is_changing; /* -1 until computed */
};

static bool collect_reference(struct reference_visitor *visitor, const struct reference *reference)
{
    struct holder_scan *scan = visitor->context;
    struct suspect *suspect = address_map_get(&scan->check->by_address, reference->target);
    if (!suspect || !reference_is_counted(reference))
        return true;
    const struct verify_context *verify = scan->check->verify;
    struct worker *worker = visitor->worker;
    struct object holder = scan->holder->object;
    struct refcount refcount = heap_refcount(worker->python, scan->holder);
    if (has_faulty_words(verify, holder) || is_frozen_tuple(holder, refcount) ||
        is_spare_arguments(verify, worker, scan->holder) ||
        (suspect->dead.state == OBJECT_ALIVE
             ? may_be_borrowed(worker->python, holder, reference)
             : ended_interpreter_explains(&scan->check->ended, worker->python, scan->holder->id,
                                          suspect->dead.finding.former_type)))
        return true;
    if (scan->is_changing < 0)
        scan->is_changing =
            pointer_set_has_object(&verify->thread_pointers.running, worker, holder) ||
            is_being_made(verify, worker, scan->holder);
    struct witness witness = {.referrer = {.holder = holder.address, .reference = *reference}};
    if (reference->child)
        witness.referrer.child = *reference->child;
    witness.referrer.reference.child = NULL;
    return add_witness(worker->heap, suspect, witness,
                       !scan->is_changing && !is_being_released(verify, worker, holder, suspect));
}

static bool collect_from_holder(struct worker *worker, const struct heap_object *holder,
                                void *context)
{
    struct holder_scan scan = {context, holder, -1};
    return !profile_has_references(holder->profile) ||
           references_visit(holder,
                            &(struct reference_visitor){collect_reference, worker, &scan, false});
}

static bool collect_witnesses(struct refcount_check *check)
{
    struct verify_context *verify = check->verify;
    vector_for_each (suspect, &check->suspects) {
        if (!address_map_put(&check->by_address, suspect->dead.finding.address, suspect))
            return false;
    }
    vector_for_each (variable, &check->variables) {
        struct suspect *suspect = address_map_get(&check->by_address, variable->object);
        if (suspect &&
            !add_witness(verify->heap, suspect, (struct witness){.variable = variable->name}, true))
            return false;
    }
    return ended_interpreter_find(verify->heap, &check->roots, &check->ended) &&
           heap_visit_all(verify->heap, "finding holders", collect_from_holder, check);
}

/* References that have a Python expression come first. */
static int compare_witnesses(const void *left, const void *right)
{
    const struct referrer *first = &((const struct witness *)left)->referrer;
    const struct referrer *second = &((const struct witness *)right)->referrer;
    if (first->reference.kind != second->reference.kind)
        return (int)first->reference.kind - (int)second->reference.kind;
    return referrers_compare(first, second);
}

static bool report_suspect(struct verify_context *verify, struct suspect *suspect)
{
    struct worker *worker = verify->heap->workers;
    struct finding finding = suspect->dead.finding;
    struct object object;
    if ((int64_t)finding.witness_count <= suspect->allowed)
        return true;
    suspect->dead.finding = (struct finding){0};
    vector_sort(&finding.witnesses, compare_witnesses);
    finding.is_doubt =
        suspect->certain <= suspect->allowed ||
        pointer_set_has_block(&verify->thread_pointers.running, worker, finding.address);
    if (suspect->dead.state != OBJECT_ALIVE)
        return verify_add_finding(verify, finding, "%s", text_string(&suspect->dead.message));
    const char *name = object_open(worker->python, finding.address, &object)
                           ? type_name(worker->python, object.type)
                           : "object";
    return verify_add_finding(
        verify, finding, "this %s has a count of %" PRId64 ", but %" PRId64 " references own it",
        name, suspect->refcount,
        (int64_t)finding.witness_count - (suspect->allowed - suspect->refcount));
}

bool refcount_check_run(struct verify_context *verify)
{
    CLEANUP(refcount_check_free) struct refcount_check check = {.verify = verify};
    if (!count_variables(&check) || !suspect_unindexed(&check) || !suspect_counts(&check) ||
        (check.suspects.count && !collect_witnesses(&check)))
        return false;
    vector_for_each (suspect, &check.suspects) {
        if (!report_suspect(verify, suspect))
            return false;
    }
    return true;
}
