#include "heap/graph/references.h"

#include "heap/graph/registry.h"
#include "heap/graph/unknown_words.h"

static inline bool offer(struct reference_visitor *visitor, const struct reference *reference)
{
    if (visitor->visit(visitor, reference))
        return true;
    visitor->stopped = true;
    return false;
}

static bool offer_child(struct child_visitor *children, const struct child *child)
{
    struct reference value = {REFERENCE_CHILD, child->object, child->location, child, 0};
    return offer(children->context, &value) &&
           (!child->owns_key ||
            offer(children->context, &(struct reference){REFERENCE_KEY, child->key, 0, child, 0}));
}

static bool offer_word(struct inferred_visitor *inferred, address_t location, uint64_t word,
                       address_t block_location)
{
    struct reference_visitor *visitor = inferred->context;
    if (block_location && object_set_has(visitor->worker->heap->objects, word) &&
        registry_key_at(visitor->worker, location, word))
        return true;
    return offer(visitor,
                 &(struct reference){REFERENCE_INFERRED, word, location, NULL, block_location});
}

static bool survive(struct reference_visitor *visitor)
{
    return !visitor->stopped && heap_survive_object(visitor->worker->heap);
}

bool references_visit(const struct heap_object *holder, struct reference_visitor *visitor)
{
    struct worker *worker = visitor->worker;
    const struct profile *profile = holder->profile;
    visitor->stopped = false;
    if (profile->has_children) {
        struct child_visitor children = {.visit = offer_child, .context = visitor};
        if (!object_visit_children(worker->python, holder->object, &children) && !survive(visitor))
            return false;
    }
    if (profile_is_opaque(profile) &&
        !inferred_visit(worker, holder, &(struct inferred_visitor){offer_word, NULL, visitor}) &&
        !survive(visitor))
        return false;
    address_t location = holder->object.address + worker->python->layout->object.type.offset;
    return !profile->owns_type ||
           offer(visitor,
                 &(struct reference){REFERENCE_TYPE, profile->type->address, location, NULL, 0});
}
