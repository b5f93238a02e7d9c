/* Describes tuples, lists, deques, ranges and slices. */
#include "object/chain.h"
#include "object/integer.h"
#include "object/member.h"
#include "object/text/printer.h"

static bool size_as_length(struct python *python, struct object object, uint64_t *length)
{
    return read_count(python, object.address, python->layout->var_object.size, length);
}

/* Visits the fields of a struct sequence that indexing does not reach. */
static bool visit_hidden_fields(struct python *python, struct object object, uint64_t items_end,
                                struct child_visitor *visitor)
{
    const struct type *type = object.type;
    for (size_t i = 0; i < type->member_count; i++) {
        const struct member *member = &type->members[i];
        struct child child = {.via = VIA_ATTRIBUTE, .name = member->name};
        if (member->offset >= max_u64(items_end, type->basicsize) &&
            member_as_c(member).holds == C_OBJECT &&
            !children_visit_word(python, object.address + member->offset, child, visitor))
            return false;
    }
    return true;
}

static bool tuple_items(struct python *python, struct object object, struct child_visitor *visitor)
{
    uint32_t offset = python->layout->tuple.items.offset;
    uint64_t length = 0;
    return size_as_length(python, object, &length) &&
           children_visit_array(python, object.address + offset, length, 0, visitor) &&
           visit_hidden_fields(python, object, offset + length * WORD, visitor);
}

static bool print_tuple(struct printer *printer, struct object object)
{
    uint64_t length = 0;
    return size_as_length(printer->python, object, &length) &&
           print_items(printer, object, "(",
                       length == 1 && !printer_is_within(printer, object) ? ",)" : ")");
}

const struct kind tuple_kind = {
    .names = {"tuple"},
    .shape = KIND_SHAPE(tuple),
    .length = size_as_length,
    .items = tuple_items,
    .print = print_tuple,
};

struct list {
    address_t items;
    uint64_t length;
    uint64_t allocated;
};

static bool read_list(struct python *python, struct object object, struct list *list)
{
    const struct layout *layout = python->layout;
    struct view view;
    if (!read_view(python, object.address, layout->list.shape, &view))
        return false;
    int64_t allocated = view_signed(view, layout->list.allocated); /* -1 while it is sorted */
    *list = (struct list){
        .items = view_get(view, layout->list.items),
        .length = view_get(view, layout->var_object.size),
        .allocated = allocated < 0 ? 0 : (uint64_t)allocated,
    };
    return check_count(object.address, list->allocated) &&
           (list->length <= list->allocated ||
            fail_at(ERROR_CORRUPT, object.address,
                    "the list at " ADDRESS " claims %" PRId64 " items but has room for %" PRIu64,
                    object.address, (int64_t)list->length, list->allocated));
}

static bool list_blocks(struct python *python, struct object object, struct block_visitor *visitor)
{
    struct list list;
    return read_list(python, object, &list) &&
           (!list.items || visitor->visit(visitor, list.items, list.allocated * WORD));
}

static bool list_items(struct python *python, struct object object, struct child_visitor *visitor)
{
    struct list list;
    return read_list(python, object, &list) &&
           children_visit_array(python, list.items, list.length, 0, visitor);
}

static bool print_list(struct printer *printer, struct object object)
{
    return print_items(printer, object, "[", "]");
}

const struct kind list_kind = {
    .names = {"list"},
    .shape = KIND_SHAPE(list),
    .blocks = list_blocks,
    .length = size_as_length,
    .items = list_items,
    .print = print_list,
};

/* The part of a deque's items that lies in one of its blocks. */
struct deque_run {
    address_t block;
    uint64_t first_slot;
    uint64_t first_index;
    uint64_t count; /* 0 past the end */
    uint64_t length;
    struct chain chain;
};

static void measure_run(const struct layout *layout, struct deque_run *run)
{
    run->count =
        min_u64(layout->deque_block.items.count - run->first_slot, run->length - run->first_index);
}

static bool first_run(struct python *python, struct object object, struct deque_run *run)
{
    const struct layout *layout = python->layout;
    struct view view;
    if (!read_view(python, object.address, layout->deque.shape, &view))
        return false;
    *run = (struct deque_run){
        .block = view_get(view, layout->deque.first_block),
        .first_slot = view_get(view, layout->deque.first_index),
        .length = view_get(view, layout->deque.length),
    };
    if (run->first_slot >= layout->deque_block.items.count)
        return fail_at(ERROR_CORRUPT, object.address,
                       "the deque at " ADDRESS " starts outside its first block", object.address);
    measure_run(layout, run);
    return check_count(object.address, run->length) &&
           chain_step(&run->chain, run->block, "blocks of a deque");
}

static bool next_run(struct python *python, struct deque_run *run)
{
    run->first_index += run->count;
    run->first_slot = 0;
    measure_run(python->layout, run);
    return !run->count ||
           (read_field(python, run->block, python->layout->deque_block.next, &run->block) &&
            chain_step(&run->chain, run->block, "blocks of a deque"));
}

static bool deque_blocks(struct python *python, struct object object, struct block_visitor *visitor)
{
    struct deque_run run;
    if (!first_run(python, object, &run))
        return false;
    do {
        if (!visitor->visit(visitor, run.block, python->layout->deque_block.shape.size) ||
            !next_run(python, &run))
            return false;
    } while (run.count);
    return true;
}

static bool deque_length(struct python *python, struct object object, uint64_t *length)
{
    return read_count(python, object.address, python->layout->deque.length, length);
}

static bool deque_items(struct python *python, struct object object, struct child_visitor *visitor)
{
    struct deque_run run;
    if (!first_run(python, object, &run))
        return false;
    while (run.count) {
        address_t first =
            run.block + python->layout->deque_block.items.offset + run.first_slot * WORD;
        if (!children_visit_array(python, first, run.count, run.first_index, visitor) ||
            !next_run(python, &run))
            return false;
    }
    return true;
}

static bool print_deque(struct printer *printer, struct object object)
{
    struct python *python = printer->python;
    uint64_t maxlen = 0;
    if (printer_is_within(printer, object))
        return print_list(printer, object);
    bool names_subclass = python->version >= SUBCLASS_NAMED_IN_REPR_SINCE;
    text_printf(printer->out, "%s(", names_subclass ? type_short_name(object.type) : "deque");
    if (!print_list(printer, object) ||
        !read_field(python, object.address, python->layout->deque.maxlen, &maxlen))
        return false;
    if ((int64_t)maxlen >= 0)
        text_printf(printer->out, ", maxlen=%" PRIu64, maxlen);
    return print_text(printer, ")");
}

const struct kind deque_kind = {
    .names = {"collections.deque"},
    .shape = KIND_SHAPE(deque),
    .blocks = deque_blocks,
    .length = deque_length,
    .items = deque_items,
    .print = print_deque,
};

/* Python 2 keeps C numbers and no stop; Objects/rangeobject.c computes it from the last item. */
static bool print_xrange(struct printer *printer, struct view view)
{
    const struct layout *layout = printer->python->layout;
    int64_t start = view_signed(view, layout->range.start);
    int64_t step = view_signed(view, layout->range.step);
    uint64_t length = view_get(view, layout->range.length);
    int64_t stop = start;
    if (length && __builtin_add_overflow((int64_t)((uint64_t)start + (length - 1) * (uint64_t)step),
                                         step, &stop))
        stop = step > 0 ? INT64_MAX : INT64_MIN;

    if (step != 1)
        return print_format(printer, "xrange(%" PRId64 ", %" PRId64 ", %" PRId64 ")", start, stop,
                            step);
    return start ? print_format(printer, "xrange(%" PRId64 ", %" PRId64 ")", start, stop)
                 : print_format(printer, "xrange(%" PRId64 ")", stop);
}

static bool print_range(struct printer *printer, struct object object)
{
    struct python *python = printer->python;
    const struct layout *layout = python->layout;
    struct view view;
    if (!read_view(python, object.address, layout->range.shape, &view))
        return false;
    if (!layout->range.stop.present)
        return print_xrange(printer, view);
    address_t bounds[] = {view_get(view, layout->range.start), view_get(view, layout->range.stop),
                          view_get(view, layout->range.step)};
    int64_t step = 0;
    bool steps_by_one = integer_read(python, bounds[2], &step) && step == 1;
    return print_call(printer, "range", bounds, steps_by_one ? 2 : 3);
}

const struct kind range_kind = {
    .names = {"range", "xrange"},
    .shape = KIND_SHAPE(range),
    .owns_fields = true,
    .print = print_range,
};

static bool print_slice(struct printer *printer, struct object object)
{
    const struct layout *layout = printer->python->layout;
    struct view view;
    if (!read_view(printer->python, object.address, layout->slice.shape, &view))
        return false;
    address_t bounds[] = {view_get(view, layout->slice.start), view_get(view, layout->slice.stop),
                          view_get(view, layout->slice.step)};
    return print_call(printer, "slice", bounds, COUNT_OF(bounds));
}

const struct kind slice_kind = {
    .names = {"slice"},
    .shape = KIND_SHAPE(slice),
    .print = print_slice,
};
