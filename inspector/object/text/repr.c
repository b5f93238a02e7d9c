#include "object/text/repr.h"

#include "base/utf8.h"
#include "object/class.h"
#include "object/known/known_class.h"
#include "object/string.h"
#include "object/text/printer.h"

enum {
    OBJECTS_PER_PROGRESS = 1 << 14,
    OVERRUN_BYTES = 256, /* past the budget, so that an item that has begun can end */
    RETRYING_LEVELS = 4,
};

/* The last PIECE_BYTES stay, so that an object whose text is shorter can always be rewound. */
static void send_finished_text(struct printer *printer)
{
    struct text *out = printer->out;
    size_t done = 0;
    while (out->length - done >= 2 * (size_t)PIECE_BYTES && !printer->sink_has_stopped) {
        size_t length = utf8_piece_length(out->bytes + done, out->length - done);
        printer->sink_has_stopped =
            !printer->sink.write(printer->sink.context, out->bytes + done, length);
        done += length;
    }
    memmove(out->bytes, out->bytes + done, out->length - done);
    text_truncate(out, out->length - done);
    printer->sent += done;
}

static bool has_stopped(const struct printer *printer)
{
    return printer->out->failed || printer->sink_has_stopped;
}

size_t printer_room(struct printer *printer)
{
    if (printer->out->length >= 2 * (size_t)PIECE_BYTES && printer->sink.write &&
        !has_stopped(printer))
        send_finished_text(printer);
    size_t used = printer_position(printer);
    return has_stopped(printer) || used >= printer->budget.bytes ? 0 : printer->budget.bytes - used;
}

bool printer_rewind(struct printer *printer, size_t position)
{
    if (position < printer->sent)
        return false;
    text_truncate(printer->out, position - printer->sent);
    return true;
}

bool print_format(struct printer *printer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    text_vprintf(printer->out, format, arguments);
    va_end(arguments);
    return true;
}

bool printer_cut(struct printer *printer)
{
    printer->repr->is_cut = true;
    return print_text(printer, "…");
}

bool printer_is_within(struct printer *printer, struct object object)
{
    vector_for_each (open, &printer->open) {
        if (*open == object.address) {
            printer->cycle_count++;
            return true;
        }
    }
    return false;
}

static bool note_damage(struct printer *printer)
{
    if (!error_is_damage())
        return false;
    if (!printer->repr->damage.length)
        text_append(&printer->repr->damage, error_last()->message);
    return true;
}

bool printer_mark_damage(struct printer *printer)
{
    const struct error *error = error_last();
    return note_damage(printer) &&
           print_opaque(printer, error->code == ERROR_MISSING ? "unreadable" : "damaged",
                        error->address);
}

bool print_next_item(struct printer *printer, uint64_t *printed)
{
    if ((*printed)++)
        text_append(printer->out, ", ");
    const struct repr_budget *budget = &printer->budget;
    if (printer_room(printer) && (!budget->items || *printed <= budget->items) &&
        (!budget->nesting || printer->open.count < budget->nesting))
        return true;
    printer_cut(printer);
    return false;
}

bool print_opaque(struct printer *printer, const char *what, address_t address)
{
    return print_format(printer, "<%s at " ADDRESS ">", what, address);
}

/* Prints the value of a subclass's instance, as the built-in base would print it. */
static bool print_as_base(struct printer *printer, struct object object)
{
    object.type = object.type->kind_type;
    return object.type->kind->print(printer, object);
}

static bool print_known(struct printer *printer, struct object object, bool *is_printed)
{
    size_t start = printer_position(printer);
    const struct known_class *known = known_class_to_print(printer->python, object);
    if (!known)
        return true;
    printer->depth += LARGE_FRAME_LEVELS;
    *is_printed = known->print(printer, object);
    printer->depth -= LARGE_FRAME_LEVELS;
    return *is_printed || (known_class_was_refuted() && printer_rewind(printer, start));
}

static bool print_object(struct printer *printer, struct object object)
{
    const struct type *type = object.type;
    const struct kind *kind = type->kind;
    struct form form;
    /* A false length would have the object's neighbours printed as its content. */
    if (kind->length && object_form(printer->python, object, &form) &&
        !object_check_size(printer->python, object, form.size))
        return false;

    struct field slot = printer->python->layout->type.repr;
    bool inherits_repr = view_get(type->view, slot) == view_get(type->kind_type->view, slot);
    bool has_kind_text = kind->print && (inherits_repr || kind->prints_subclasses);
    bool is_printed = false;
    if ((!has_kind_text || type->kind_id == KIND_CLASSIC_INSTANCE) &&
        !print_known(printer, object, &is_printed))
        return false;
    if (is_printed)
        return true;
    if (has_kind_text)
        return kind->print(printer, object);

    if (!print_stdlib_object(printer, object, &is_printed))
        return false;
    if (is_printed)
        return true;
    /* A struct sequence's members are its items. */
    bool has_own_value = kind->print && type->members_end <= type->basicsize;
    return print_instance(printer, object, type_name(printer->python, type),
                          has_own_value ? print_as_base : NULL);
}

bool print_value(struct printer *printer, address_t address)
{
    struct python *python = printer->python;
    if (!address)
        return print_text(printer, "<NULL>");
    /* Containers check the budget themselves. This check ends a long chain or graph of wrappers. */
    bool has_overrun =
        !printer_room(printer) &&
        (has_stopped(printer) || printer_position(printer) > printer->budget.bytes + OVERRUN_BYTES);
    if (has_overrun || printer->depth >= min_u64(MAX_NESTING, printer->budget.bytes))
        return printer_cut(printer);
    if (++printer->object_count % OBJECTS_PER_PROGRESS == 0 &&
        !progress_report(target_progress(python->target), "printing", printer->object_count, 0))
        return false;

    struct object object;
    if (!object_open(python, address, &object))
        return note_damage(printer) &&
               print_opaque(printer,
                            error_last()->code == ERROR_MISSING ? "unreadable" : "no object",
                            address);

    size_t start = printer_position(printer);
    printer->depth++;
    bool printed = print_object(printer, object);
    printer->depth--;
    if (printed)
        return true;
    if (!note_damage(printer))
        return false;
    if (!printer_rewind(printer, start))
        text_append(printer->out, "… ");
    const char *state = error_last()->code == ERROR_MISSING ? "unreadable" : "damaged";
    return print_format(printer, "<%s %s at " ADDRESS ">", state, type_name(python, object.type),
                        address);
}

bool print_field(struct printer *printer, address_t base, struct field field)
{
    address_t address = 0;
    return read_field(printer->python, base, field, &address) && print_value(printer, address);
}

bool print_inner(struct printer *printer, struct object holder, address_t address)
{
    if (printer_is_within(printer, holder))
        return print_text(printer, "...");
    if (!vector_push(&printer->open, holder.address))
        return false;
    bool printed = print_value(printer, address);
    printer->open.count--;
    return printed;
}

bool print_call(struct printer *printer, const char *name, const address_t *arguments, size_t count)
{
    uint64_t printed = 0;
    text_printf(printer->out, "%s(", name);
    for (size_t i = 0; i < count && print_next_item(printer, &printed); i++) {
        if (!print_value(printer, arguments[i]))
            return false;
    }
    return print_text(printer, ")");
}

bool print_name(struct printer *printer, address_t base, struct field field)
{
    return string_append_field(printer->python, base, field, printer->out);
}

struct item_printer {
    struct printer *printer;
    uint64_t printed;
    bool is_cut;
};

/* A sequence that is still being filled has NULL items, which are no children. */
static bool print_nulls_before(struct item_printer *items, uint64_t index)
{
    while (items->printed < index && !items->is_cut) {
        items->is_cut = !print_next_item(items->printer, &items->printed);
        if (!items->is_cut)
            print_value(items->printer, 0);
    }
    return !items->is_cut;
}

static bool print_item(struct child_visitor *visitor, const struct child *child)
{
    struct item_printer *items = visitor->context;
    struct printer *printer = items->printer;
    if (child->via != VIA_INDEX && child->via != VIA_KEY && child->via != VIA_ELEMENT)
        return true;
    if (child->via == VIA_INDEX && !print_nulls_before(items, child->index))
        return false;
    items->is_cut = !print_next_item(printer, &items->printed);
    if (items->is_cut)
        return false;
    return (child->via != VIA_KEY ||
            (print_value(printer, child->key) && print_text(printer, ": "))) &&
           print_value(printer, child->object);
}

static bool print_each_item(struct printer *printer, struct object object)
{
    const struct kind *kind = object.type->kind;
    struct item_printer items = {.printer = printer};
    struct child_visitor visitor = {.visit = print_item, .context = &items};
    uint64_t length = 0;
    if (!kind->length(printer->python, object, &length))
        return false;
    if (!kind->items(printer->python, object, &visitor)) {
        if (!items.is_cut && items.printed)
            text_append(printer->out, ", ");
        return items.is_cut || printer_mark_damage(printer);
    }
    if (object.type->kind_id == KIND_TUPLE || object.type->kind_id == KIND_LIST) {
        print_nulls_before(&items, length);
        return true;
    }
    return items.printed == length ||
           fail_at(ERROR_CORRUPT, object.address,
                   "the %s at " ADDRESS " claims %" PRIu64 " items but holds %" PRIu64,
                   type_name(printer->python, object.type), object.address, length, items.printed);
}

bool print_items(struct printer *printer, struct object object, const char *open, const char *close)
{
    print_text(printer, open);
    if (printer_is_within(printer, object))
        return print_format(printer, "...%s", close);
    if (!vector_push(&printer->open, object.address))
        return false;
    bool printed = print_each_item(printer, object);
    printer->open.count--;
    return printed && print_text(printer, close);
}

bool repr_stream(struct python *python, address_t address, struct repr_budget budget,
                 struct repr_sink sink, struct repr *repr)
{
    struct text *out = &repr->text;
    struct printer printer = {
        .python = python, .repr = repr, .out = out, .sink = sink, .budget = budget};
    if (budget.bytes <= PIECE_BYTES)
        printer.retrying_levels = RETRYING_LEVELS;
    bool printed = print_value(&printer, address);
    vector_free(&printer.open);
    address_map_free(&printer.cyclic);
    if (!printed || !text_check(out) || !text_check(&repr->damage))
        return false;
    if (sink.write) {
        if (!printer.sink_has_stopped)
            sink.write(sink.context, text_string(out), out->length);
        text_truncate(out, 0);
    }
    return true;
}

bool repr_make(struct python *python, address_t address, struct repr_budget budget,
               struct repr *repr)
{
    return repr_stream(python, address, budget, (struct repr_sink){0}, repr);
}

const char *repr_class_name(struct python *python, struct object object)
{
    struct class class;
    return class_of(python, object, &class) ? class_name(python, &class)
                                            : type_name(python, object.type);
}

void repr_free(struct repr *repr)
{
    text_free(&repr->text);
    text_free(&repr->damage);
}
