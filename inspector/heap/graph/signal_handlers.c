/*
 * Modules/signalmodule.c keeps a flag and an object for each signal: a function, None, or the int
 * SIG_DFL or SIG_IGN. The table is static, and a stripped binary does not say where it lies.
 */
#include "heap/graph/signal_handlers.h"

#include "heap/recognize.h"
#include "target/modules/module.h"

#include <signal.h>

enum {
    ENTRY_SIZE = 2 * WORD
};

struct table_search {
    struct heap *heap;
    address_t *handlers;
};

static address_t handler_in(const uint8_t *table, int number)
{
    return load_word(table + number * ENTRY_SIZE + WORD);
}

/* Returns the type of the live object at the address, or NULL. */
static const struct type *type_of(struct heap *heap, address_t address)
{
    const uint8_t *header = extents_peek(&heap->map.extents, address, heap->workers->header.size);
    const struct profile *profile = header ? recognize_header(heap->workers, header) : NULL;
    return profile ? profile->type : NULL;
}

static bool is_number(const struct type *type)
{
    return type && (type->kind_id == KIND_INTEGER || type->kind_id == KIND_MACHINE_INT);
}

/* There is no signal 0, and two signals can only have SIG_DFL. */
static bool is_table(struct heap *heap, const uint8_t *table)
{
    address_t fixed = handler_in(table, SIGKILL);
    if (!fixed || fixed != handler_in(table, SIGSTOP) || handler_in(table, 0))
        return false;
    for (int number = 1; number < SIGNAL_COUNT; number++) {
        if (load_word(table + number * ENTRY_SIZE) > 1 || !type_of(heap, handler_in(table, number)))
            return false;
    }
    return is_number(type_of(heap, fixed));
}

static bool search_data(struct window data, void *context)
{
    const struct table_search *search = context;
    struct python *python = search->heap->python;
    if (target_module_at(python->target, data.start) != python->layout->interpreter)
        return true;
    for (uint64_t at = 0; at + SIGNAL_COUNT * ENTRY_SIZE <= data.size; at += WORD) {
        if (!is_table(search->heap, data.bytes + at))
            continue;
        for (int number = 1; number < SIGNAL_COUNT; number++) {
            address_t handler = handler_in(data.bytes + at, number);
            if (handler != python->none && !is_number(type_of(search->heap, handler)))
                search->handlers[number] = handler;
        }
        return false;
    }
    return true;
}

void signal_handlers_find(struct heap *heap, address_t handlers[SIGNAL_COUNT])
{
    memset(handlers, 0, SIGNAL_COUNT * sizeof *handlers);
    allocator_visit_statics(heap->python->target, &heap->map, search_data,
                            &(struct table_search){heap, handlers});
}
