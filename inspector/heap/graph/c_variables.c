#include "heap/graph/c_variables.h"

#include "target/modules/module.h"

enum {
    MOST_NAMED = 3
};

struct naming {
    struct target *target;
    address_t object;
    struct text *out;
    unsigned count;
};

static bool name_holders(struct window data, void *context)
{
    struct naming *naming = context;
    for (uint64_t at = 0; at + WORD <= data.size && naming->count < MOST_NAMED; at += WORD) {
        struct symbol symbol;
        if (load_word(data.bytes + at) != naming->object ||
            !target_symbol_at(naming->target, data.start + at, &symbol))
            continue;
        const char *slash = strrchr(symbol.module, '/');
        text_append(naming->out, naming->count++ ? ", " : "");
        if (symbol.name)
            text_append(naming->out, symbol.name);
        if (symbol.offset || !symbol.name)
            text_printf(naming->out, "+" ADDRESS, symbol.offset);
        text_printf(naming->out, " in %s", slash ? slash + 1 : symbol.module);
    }
    return naming->count < MOST_NAMED;
}

void c_variables_append(struct heap *heap, address_t object, struct text *out)
{
    struct naming naming = {heap->python->target, object, out, 0};
    allocator_visit_statics(naming.target, &heap->map, name_holders, &naming);
}
