/* Prints a queue's length, which repr() leaves out, before its attributes. */
#include "object/known/known_class.h"
#include "object/text/printer.h"

static bool print_length(struct printer *printer, struct object queue, const char *attribute)
{
    struct python *python = printer->python;
    struct object items;
    uint64_t length = 0;
    return known_open_stored(python, queue, attribute, &items) &&
           known_expect(items.type->kind->length) &&
           items.type->kind->length(python, items, &length) &&
           print_format(printer, "qsize=%" PRIu64, length);
}

static bool print_queue_length(struct printer *printer, struct object object)
{
    return print_length(printer, object, "queue");
}

/* A subclass may keep its items elsewhere, and then has its own _qsize(). */
static bool print_queue(struct printer *printer, struct object object)
{
    struct python *python = printer->python;
    return known_check_owner(python, object, "_qsize",
                             python->features.python2 ? "Queue." : "queue.") &&
           print_instance(printer, object, repr_class_name(python, object), print_queue_length);
}

const struct known_class queue_class = {
    .names = {"queue.Queue", "Queue.Queue"},
    .print = print_queue,
    .prints_subclasses = true,
};

static bool print_asyncio_length(struct printer *printer, struct object object)
{
    return print_length(printer, object, "_queue");
}

static bool print_asyncio_queue(struct printer *printer, struct object object)
{
    struct python *python = printer->python;
    return known_check_owner(python, object, "qsize", "asyncio.") &&
           print_instance(printer, object, type_name(python, object.type), print_asyncio_length);
}

const struct known_class asyncio_queue_class = {
    .names = {"asyncio.queues.Queue"},
    .print = print_asyncio_queue,
    .prints_subclasses = true,
};

/* Before 3.13, Modules/_queuemodule.c leaves the items that it has given out in a list, as None. */
static bool print_simple_length(struct printer *printer, struct object object)
{
    struct python *python = printer->python;
    const struct layout *layout = python->layout;
    struct view view;
    struct object list;
    if (!known_read_struct(python, object, KIND_SHAPE(simple_queue), &view))
        return false;
    uint64_t length = view_get(view, layout->simple_queue.length);
    uint64_t taken = view_get(view, layout->simple_queue.list_position);
    if (!layout->simple_queue.length.present &&
        !(object_open_as(python, view_get(view, layout->simple_queue.list), KIND_LIST, &list) &&
          list.type->kind->length(python, list, &length)))
        return false;
    return known_expect(taken <= length) && check_count(object.address, length) &&
           print_format(printer, "qsize=%" PRIu64, length - taken);
}

static bool print_simple_queue(struct printer *printer, struct object object)
{
    return print_instance(printer, object, type_name(printer->python, object.type),
                          print_simple_length);
}

const struct known_class simple_queue_class = {
    .names = {"_queue.SimpleQueue"},
    .print = print_simple_queue,
    .prints_subclasses = true,
};
