#include "command/heap/instance_filter.h"

#include "command/class_operand.h"
#include "heap/heap_cache.h"
#include "heap/instances.h"
#include "heap/path_memo.h"
#include "object/attributes/literal.h"
#include "object/attributes/path.h"
#include "report/units.h"

struct condition {
    const char *path; /* from the instance: ".owner.name" */
    struct literal value;
    struct path_memo memos[MAX_WORKERS];
};

struct filter {
    VECTOR(struct condition) conditions;
    struct arena arena;
    id_list *instances;
    bool found_attribute;
};

static void filter_free(struct filter *filter)
{
    vector_for_each (condition, &filter->conditions) {
        for (size_t i = 0; i < MAX_WORKERS; i++)
            path_memo_free(&condition->memos[i]);
    }
    vector_free(&filter->conditions);
    arena_free(&filter->arena);
}

/* The path may hold a key with an equals sign in it, so the first that a literal follows wins. */
static bool parse_condition(const char *text, struct filter *filter)
{
    for (const char *sign = strchr(text, '='); sign && sign > text; sign = strchr(sign + 1, '=')) {
        struct condition condition = {0};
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

static bool test(struct worker *worker, struct filter *filter, struct condition *condition,
                 address_t instance, bool *holds)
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

static bool sift(struct worker *worker, size_t index, void *context)
{
    struct filter *filter = context;
    object_id *instance = &filter->instances->items[index];
    bool holds = true;
    for (size_t i = 0; holds && i < filter->conditions.count; i++) {
        if (!test(worker, filter, &filter->conditions.items[i],
                  object_set_address(worker->heap->objects, *instance), &holds))
            return false;
    }
    if (!holds)
        *instance = NO_OBJECT;
    return true;
}

static bool apply(struct heap *heap, struct filter *filter)
{
    id_list *instances = filter->instances;
    address_t first = object_set_address(heap->objects, instances->items[0]);
    struct path_end end;
    if (!heap_run(heap, "testing instances", instances->count, sift, filter))
        return false;
    /* That none has the attribute is more likely a slip than an answer. */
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

/* Python 2's classic classes are in no list of subclasses, but the census knows them. */
static bool find_classic_class(struct heap *heap, const char *name, struct class *class)
{
    struct error failure = *error_last();
    unsigned count = 0;
    vector_for_each (tally, &heap->census) {
        struct class candidate;
        if (!heap->python->features.python2 ||
            !class_open(heap->python, tally->class, &candidate) || candidate.type)
            continue;
        const char *dot = strrchr(class_name(heap->python, &candidate), '.');
        if (dot && strcmp(dot + 1, name) == 0 && !count++)
            *class = candidate;
    }
    return count == 1 || fail_at(failure.code, failure.address, "%s", failure.message);
}

bool instance_filter_find(struct request *request, const char *type, struct class *class,
                          id_list *instances)
{
    CLEANUP(filter_free) struct filter filter = {.instances = instances};
    CLEANUP(address_map_free) struct address_map classes = {0};
    const char *condition = NULL;
    for (size_t i = 0; (condition = request_option_at(request, "where", i)); i++) {
        if (!parse_condition(condition, &filter))
            return false;
    }
    struct heap *heap = cached_heap(request->heap_cache);
    return heap && (operand_class(request, type, class) || find_classic_class(heap, type, class)) &&
           address_map_put(&classes, class->address, heap) &&
           (!request_flag(request, "subclasses") || add_subclasses(heap, class, &classes)) &&
           instances_list(heap, &classes, instances) &&
           (!filter.conditions.count || !instances->count || apply(heap, &filter));
}

bool instance_filter_report(struct request *request, const char *type, id_list *instances)
{
    struct class class;
    if (!instance_filter_find(request, type, &class, instances))
        return false;
    struct report *report = request->report;
    const char *name = class_name(request->python, &class);
    report_string(report, "type", name);
    report_count(report, "count", (int64_t)instances->count);
    report_line(report, STYLE_HEADING, "%s instance%s of %s",
                units_count((int64_t)instances->count).text, instances->count == 1 ? "" : "s",
                name);
    if (instances->count)
        report_line_end(report);
    return true;
}
