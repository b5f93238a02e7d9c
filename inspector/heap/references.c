#include "heap/references.h"

#include "heap/unknown_words.h"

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

struct inference {
    struct reference_visitor *visitor;
    address_t block_location;
};

static bool offer_word(struct word_visitor *words, address_t location, uint64_t word)
{
    const struct inference *inference = words->context;
    const struct inferred_block *block =
        inference->block_location ? NULL : inferred_block_at(words->worker->heap, location, word);
    if (!block)
        return offer(inference->visitor, &(struct reference){REFERENCE_INFERRED, word, location,
                                                             NULL, inference->block_location});
    struct inference within = {inference->visitor, location};
    return words_visit(block->start, block->size / WORD,
                       &(struct word_visitor){offer_word, words->worker, &within});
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
    if (profile_is_opaque(profile)) {
        struct inference inference = {.visitor = visitor};
        if (!unknown_words_visit(holder, &(struct word_visitor){offer_word, worker, &inference}) &&
            !survive(visitor))
            return false;
    }
    address_t location = holder->object.address + worker->python->layout->object.type.offset;
    return !profile->owns_type ||
           offer(visitor,
                 &(struct reference){REFERENCE_TYPE, profile->type->address, location, NULL, 0});
}
