#include "heap/instance_filter.h"

#include "heap/instances.h"
#include "heap/path_memo.h"
#include "object/attributes/literal.h"
#include "object/attributes/path.h"

struct instance_condition {
    const char *path; /* from the instance: ".owner.name" */
    struct literal value;
    struct path_memo memos[MAX_WORKERS];
};

void instance_filter_free(struct instance_filter *filter)
{
    vector_for_each (condition, &filter->conditions) {
        for (size_t i = 0; i < MAX_WORKERS; i++)
            path_memo_free(&condition->memos[i]);
    }
    vector_free(&filter->conditions);
    arena_free(&filter->arena);
}

/* A key in the path may contain "=", so split at the first "=" that a literal follows. */
bool instance_filter_add(struct instance_filter *filter, const char *text)
{
    for (const char *sign = strchr(text, '='); sign && sign > text; sign = strchr(sign + 1, '=')) {
        struct instance_condition condition = {0};
        const char *rest = sign + 1 + (sign[1] == '=');
        int length = (int)(sign - text);
        if (!literal_parse(&rest, &filter->arena, &condition.value) || *rest)
            continue;
        while (length && text[length - 1] == ' ')
            length--;
        condition.path =
            arena_printf(&filter->arena, "%s%.*s", *text == '[' ? "" : ".", length, text);
        for (size_t i = 0; i < MAX_WORKERS; i++)
            condition.memos[i].path = condition.path;
        return condition.path && vector_push(&filter->conditions, condition);
    }
    return fail(ERROR_USAGE,
                "--where cannot be %s; write ATTR=LITERAL, with quotes around a string, as in "
                "id=1042 or \"owner.name='ada'\"",
                text);
}

static bool literals_are_equal(const struct literal *one, const struct literal *other)
{
    if (one->kind == LITERAL_REAL || other->kind == LITERAL_REAL) {
        bool are_numbers = (one->kind == LITERAL_REAL || one->kind == LITERAL_INTEGER) &&
                           (other->kind == LITERAL_REAL || other->kind == LITERAL_INTEGER);
        return are_numbers &&
               (one->kind == LITERAL_REAL ? one->real : strtod(one->text, NULL)) ==
                   (other->kind == LITERAL_REAL ? other->real : strtod(other->text, NULL));
    }
    return one->kind == other->kind && one->text && other->text && one->length == other->length &&
           memcmp(one->text, other->text, one->length) == 0;
}

static bool test_condition(struct worker *worker, struct instance_filter *filter,
                           struct instance_condition *condition, address_t instance, bool *holds)
{
    struct member_value found;
    *holds = false;
    if (!path_memo_follow(&condition->memos[worker->index], worker->python, instance, &found))
        return heap_recover_object(worker->heap);
    if (!found.object && !found.repr)
        return true;
    if (!__atomic_load_n(&filter->found_attribute, __ATOMIC_RELAXED))
        __atomic_store_n(&filter->found_attribute, true, __ATOMIC_RELAXED);
    if (found.object)
        return literal_equals(worker->python, &condition->value, found.object, holds) ||
               heap_recover_object(worker->heap);

    CLEANUP(arena_free) struct arena arena = {0};
    struct literal value;
    *holds =
        literal_parse(&found.repr, &arena, &value) && literals_are_equal(&value, &condition->value);
    return true;
}

static bool test_instance(struct worker *worker, size_t index, void *context)
{
    struct instance_filter *filter = context;
    object_id *instance = &filter->instances->items[index];
    bool holds = true;
    for (size_t i = 0; holds && i < filter->conditions.count; i++) {
        if (!test_condition(worker, filter, &filter->conditions.items[i],
                            object_set_address(worker->heap->objects, *instance), &holds))
            return false;
    }
    if (!holds)
        *instance = NO_OBJECT;
    return true;
}

static bool apply(struct heap *heap, struct instance_filter *filter)
{
    id_list *instances = filter->instances;
    address_t first = object_set_address(heap->objects, instances->items[0]);
    struct path_end end;
    if (!heap_run(heap, "testing instances", instances->count, test_instance, filter))
        return false;
    /* If no instance has the attribute, its name is probably mistyped: fail with the reason. */
    SCOPED_TEXT(path);
    text_printf(&path, ADDRESS, first);
    size_t start = path.length;
    text_append(&path, filter->conditions.items[0].path);
    if (!filter->found_attribute && text_check(&path) &&
        !path_follow(heap->python, first, text_string(&path), start, &end))
        return false;
    size_t kept = 0;
    vector_for_each (instance, instances) {
        if (*instance)
            instances->items[kept++] = *instance;
    }
    instances->count = kept;
    return true;
}

static bool add_subclasses(struct heap *heap, const struct class *base, struct address_map *classes)
{
    vector_for_each (tally, &heap->census) {
        CLEANUP(vector_free) class_list order = {0};
        struct class class;
        if (!(class_open(heap->python, tally->class, &class) &&
              class_resolution_order(heap->python, &class, &order)) &&
            !heap_recover_object(heap))
            return false;
        vector_for_each (ancestor, &order) {
            if (ancestor->address == base->address && !address_map_put(classes, tally->class, heap))
                return false;
        }
    }
    return true;
}

bool instance_filter_run(struct instance_filter *filter, struct heap *heap,
                         const struct class *class, id_list *instances)
{
    CLEANUP(address_map_free) struct address_map classes = {0};
    filter->instances = instances;
    return address_map_put(&classes, class->address, heap) &&
           (!filter->includes_subclasses || add_subclasses(heap, class, &classes)) &&
           instances_list(heap, &classes, instances) &&
           (!filter->conditions.count || !instances->count || apply(heap, filter));
}
