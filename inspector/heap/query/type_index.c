#include "heap/query/type_index.h"

#include "base/nearest.h"
#include "heap/size.h"

enum {
    SHARED_TAG = UCHAR_MAX
};

bool type_index_start(struct type_index *index, struct heap *heap)
{
    if (index->heap)
        return true;
    type_index_free(index);
    if (!(index->classes = sparse_array(heap->census.count, sizeof *index->classes)))
        return false;
    for (size_t i = 0; i < heap->census.count; i++) {
        const struct tally *tally = &heap->census.items[i];
        index->classes[i] = (struct indexed_class){tally_name(heap->python, tally),
                                                   (uint8_t)min_u64(i, SHARED_TAG)};
        if (!address_map_put(&index->by_address, tally->class, &index->classes[i]))
            return false;
    }
    index->heap = heap;
    return true;
}

void type_index_free(struct type_index *index)
{
    free(index->classes);
    free(index->tags);
    address_map_free(&index->by_address);
    *index = (struct type_index){0};
}

/* Returns NULL only in a damaged heap. */
static const struct indexed_class *class_in(const struct type_index *index, struct python *python,
                                            const struct heap_object *found)
{
    return address_map_get(&index->by_address, class_address_of(python, found));
}

const char *type_index_name(const struct type_index *index, const struct heap_object *found)
{
    const struct indexed_class *class = class_in(index, index->heap->python, found);
    return class ? class->name : type_name(index->heap->python, found->object.type);
}

/* The other commands take a class without its module, so that is the likeliest mistake. */
void type_index_suggest(const struct type_index *index, const char *name, struct text *out)
{
    struct nearest nearest = {.wanted = name};
    const char *meant = nearest.name;
    for (size_t i = 0; meant == nearest.name && i < index->heap->census.count; i++) {
        const char *candidate = index->classes[i].name;
        const char *dot = strrchr(candidate, '.');
        nearest_offer(&nearest, candidate);
        meant = dot && strcmp(dot + 1, name) == 0 ? candidate : meant;
    }
    if (*meant)
        text_printf(out, "no object has the type '%s'; did you mean '%s'?", name, meant);
}

static bool tag_object(struct worker *worker, const struct heap_object *found, void *context)
{
    const struct type_index *index = context;
    const struct indexed_class *class = class_in(index, worker->python, found);
    index->tags[found->id] = class ? class->tag : SHARED_TAG;
    return true;
}

static bool tag_objects(struct type_index *index)
{
    if ((index->tags = flat_array(index->heap->objects->count, sizeof *index->tags)) &&
        heap_visit_all(index->heap, "indexing types", tag_object, index))
        return true;
    free(index->tags);
    index->tags = NULL;
    return false;
}

bool type_selection_make(struct type_index *index, name_test *matches, const char *pattern,
                         struct type_selection *selection)
{
    size_t count = index->heap->census.count;
    type_selection_free(selection);
    if (!(selection->has_class = sparse_array(count, sizeof *selection->has_class)))
        return false;
    for (size_t i = 0; i < count; i++) {
        if (!matches(pattern, index->classes[i].name))
            continue;
        selection->has_class[i] = true;
        selection->any_tag = index->classes[i].tag;
        selection->tag_count += !selection->has_tag[selection->any_tag];
        selection->has_tag[selection->any_tag] = true;
    }
    return !selection->tag_count || index->tags || tag_objects(index);
}

void type_selection_free(struct type_selection *selection)
{
    free(selection->has_class);
    *selection = (struct type_selection){0};
}

static object_id seek_tag(const uint8_t *tags, const struct type_selection *selection, object_id id,
                          object_id end)
{
    if (selection->tag_count == 1) {
        const uint8_t *found = memchr(tags + id, selection->any_tag, end - id);
        return found ? (object_id)(found - tags) : end;
    }
    while (id < end && !selection->has_tag[tags[id]])
        id++;
    return id;
}

bool type_selection_seek(const struct type_index *index, const struct type_selection *selection,
                         object_id *id, object_id end)
{
    if (!selection->tag_count)
        *id = end;
    for (; *id < end && (*id = seek_tag(index->tags, selection, *id, end)) < end; ++*id) {
        struct heap_object found;
        if (index->tags[*id] != SHARED_TAG)
            break;
        if (!heap_object_by_id(index->heap, *id, &found))
            return false;
        const struct indexed_class *class = class_in(index, index->heap->python, &found);
        if (class && selection->has_class[class - index->classes])
            break;
    }
    return true;
}
