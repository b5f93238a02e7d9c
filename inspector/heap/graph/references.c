#include "heap/graph/references.h"

#include "heap/unknown_words.h"

static inline bool visit_reference(struct reference_visitor *visitor,
                                   const struct reference *reference)
{
    if (visitor->visit(visitor, reference))
        return true;
    visitor->stopped = true;
    return false;
}

static bool visit_child(struct child_visitor *children, const struct child *child)
{
    struct reference value = {REFERENCE_CHILD, child->object, child->location, .child = child};
    return visit_reference(children->context, &value) &&
           (!child->owns_key ||
            visit_reference(children->context,
                            &(struct reference){REFERENCE_KEY, child->key, .child = child}));
}

static bool visit_word(struct word_visitor *words, address_t location, uint64_t word)
{
    return visit_reference(words->context,
                           &(struct reference){REFERENCE_INFERRED, word, .location = location});
}

static bool recover(struct reference_visitor *visitor)
{
    return !visitor->stopped && heap_recover_object(visitor->worker->heap);
}

bool references_visit(const struct heap_object *holder, struct reference_visitor *visitor)
{
    struct worker *worker = visitor->worker;
    const struct profile *profile = holder->profile;
    visitor->stopped = false;
    if (profile->has_children) {
        struct child_visitor children = {.visit = visit_child, .context = visitor};
        if (!object_visit_children(worker->python, holder->object, &children) && !recover(visitor))
            return false;
    }
    if (profile_is_opaque(profile) &&
        !unknown_words_visit(holder, &(struct word_visitor){visit_word, worker, visitor}) &&
        !recover(visitor))
        return false;
    address_t location = holder->object.address + worker->python->layout->object.type.offset;
    return !profile->owns_type ||
           visit_reference(visitor, &(struct reference){REFERENCE_TYPE, profile->type->address,
                                                        .location = location});
}
