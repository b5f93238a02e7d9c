#include "heap/graph/c_variables.h"

#include "heap/graph/unknown_words.h"
#include "target/modules/module.h"

enum {
    MOST_NAMED = 3
};

struct naming {
    struct worker *worker;
    address_t object;
    struct text *out;
    unsigned count;
};

static bool name_holder(struct word_visitor *visitor, address_t location, uint64_t word)
{
    struct naming *naming = visitor->context;
    struct symbol symbol;
    if (word != naming->object ||
        !target_symbol_at(visitor->worker->python->target, location, &symbol))
        return true;
    const char *slash = strrchr(symbol.module, '/');
    text_printf(naming->out, "%s%s", naming->count++ ? ", " : "", symbol.name ? symbol.name : "");
    if (symbol.offset || !symbol.name)
        text_printf(naming->out, "+" ADDRESS, symbol.offset);
    text_printf(naming->out, " in %s", slash ? slash + 1 : symbol.module);
    return naming->count < MOST_NAMED;
}

static bool name_holders(struct window data, void *context)
{
    struct naming *naming = context;
    return words_visit(data.start, data.size / WORD,
                       &(struct word_visitor){name_holder, naming->worker, naming});
}

void c_variables_append(struct heap *heap, address_t object, struct text *out)
{
    struct naming naming = {heap->workers, object, out, 0};
    survey_visit_statics(heap->python->target, &heap->survey, name_holders, &naming);
}
