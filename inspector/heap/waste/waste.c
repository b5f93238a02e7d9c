#include "heap/waste/waste.h"

#include "heap/waste/containers.h"
#include "heap/waste/duplicates.h"
#include "heap/waste/fixed.h"
#include "heap/waste/instance_dicts.h"

enum {
    SMALLEST_SHARE = 10000, /* a saving has at least 1/this of the heap */
    SMALLEST_SAVING = 16 << 10,
    FEWEST_OBJECTS = 100, /* of empty containers, and of a class's instances */
};

struct wasteful_container {
    address_t class;
    uint64_t bytes;
    object_id id;
    enum waste_kind kind;
};

struct waste_search {
    struct savings savings;
    struct duplicates duplicates;
    struct instance_dicts classes;
    bool *is_fixed; /* by id: a __dict__, or a part of code or of a class */
    struct {
        /* These count only if they turn out not to be fixed. */
        _Alignas(CACHE_LINE) VECTOR(struct wasteful_container) containers;
    } workers[MAX_WORKERS];
};

static void waste_search_free(struct waste_search *search)
{
    savings_free(&search->savings);
    duplicates_free(&search->duplicates);
    instance_dicts_free(&search->classes);
    free(search->is_fixed);
    for (size_t i = 0; i < MAX_WORKERS; i++)
        vector_free(&search->workers[i].containers);
}

static bool add_container(struct waste_search *search, const struct worker *worker,
                          const struct wasteful_container *container)
{
    struct saving *saving =
        savings_get(&search->savings, worker, container->kind, container->class);
    return saving && saving_add(saving, container->id, container->bytes);
}

static bool examine_object(struct worker *worker, const struct heap_object *found, void *context)
{
    struct waste_search *search = context;
    struct wasteful_container container = {.class = found->object.type->address, .id = found->id};
    address_t dict = 0;
    if (!duplicates_note(&search->duplicates, worker, found))
        return false;
    if (!found->profile->has_children && !found->profile->has_blocks)
        return true;
    if (!fixed_mark_parts(worker, found->object, search->is_fixed) ||
        !instance_dicts_note(&search->classes, worker, found, &search->savings, &dict) ||
        !container_measure_waste(worker, found, &container.kind, &container.bytes))
        return false;
    if (dict)
        __atomic_store_n(&search->is_fixed[object_set_id(worker->heap->objects, dict)], true,
                         __ATOMIC_RELAXED);
    return !container.bytes ||
           (found->object.type->kind_id == KIND_LIST
                ? add_container(search, worker, &container)
                : vector_push(&search->workers[worker->index].containers, container));
}

static bool add_containers(struct worker *worker, size_t index, void *context)
{
    struct waste_search *search = context;
    vector_for_each (container, &search->workers[index].containers) {
        if (!search->is_fixed[container->id] && !add_container(search, worker, container))
            return false;
    }
    return true;
}

static bool is_worth_a_change(const struct heap *heap, const struct saving *saving)
{
    bool needs_many = saving->kind == WASTE_EMPTY || saving->kind == WASTE_INSTANCE_DICTS;
    return saving->bytes >= max_u64(heap->bytes / SMALLEST_SHARE, SMALLEST_SAVING) &&
           (!needs_many || saving->count >= FEWEST_OBJECTS);
}

static int compare_savings(const void *left, const void *right)
{
    const struct saving *first = left;
    const struct saving *second = right;
    int order = compare_u64(second->bytes, first->bytes);
    order = order ? order : compare_u64(first->kind, second->kind);
    return order ? order : compare_u64(first->class, second->class);
}

bool waste_find(struct heap *heap, saving_list *savings)
{
    CLEANUP(waste_search_free)
    struct waste_search search = {.is_fixed = sparse_array(heap->objects->count, sizeof(bool))};
    if (!search.is_fixed || !heap_visit_all(heap, "looking for waste", examine_object, &search) ||
        !heap_run(heap, "looking for waste", heap->worker_count, add_containers, &search) ||
        !duplicates_count(&search.duplicates, heap, search.is_fixed, &search.savings) ||
        !savings_merge(&search.savings, savings))
        return false;
    vector_for_each (saving, savings) {
        if (saving->kind == WASTE_INSTANCE_DICTS && !instance_dicts_settle(&search.classes, saving))
            return false;
    }
    size_t kept = 0;
    vector_for_each (saving, savings) {
        if (is_worth_a_change(heap, saving))
            savings->items[kept++] = *saving;
        else
            vector_free(&saving->sample);
    }
    savings->count = kept;
    vector_sort(savings, compare_savings);
    return true;
}
