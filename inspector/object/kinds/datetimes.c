/* Describes date, time, datetime, timedelta and timezone. */
#include "object/library_facts.h"
#include "object/text/printer.h"

static bool print_date(struct printer *printer, struct object object)
{
    struct python *python = printer->python;
    const uint8_t *date =
        read_bytes(python, object.address + python->layout->date.data.offset, DATE_BYTES);
    return date && print_format(printer, "%s(%u, %u, %u)", object.type->c_name,
                                date[0] << 8 | date[1], date[2], date[3]);
}

const struct kind date_kind = {
    .names = {"datetime.date"},
    .shape = KIND_SHAPE(date),
    .print = print_date,
};

/* The fields that time and datetime both have, each at its own offsets. */
struct time_fields {
    const uint8_t *data;
    bool fold;
    address_t zone_location; /* 0 in a naive object, whose block ends before that word */
    uint32_t naive_size;
};

static bool read_time_fields(struct python *python, struct object object,
                             struct time_fields *fields)
{
    const struct layout *layout = python->layout;
    bool has_date = object.type->kind_id == KIND_DATETIME;
    struct field has_zone = has_date ? layout->datetime.has_zone : layout->time.has_zone;
    struct field data = has_date ? layout->datetime.data : layout->time.data;
    struct field zone = has_date ? layout->datetime.zone : layout->time.zone;
    struct field fold = has_date ? layout->datetime.fold : layout->time.fold;
    struct view view;
    if (!read_view(python, object.address, (struct shape){.size = zone.offset}, &view))
        return false;
    *fields = (struct time_fields){
        .data = view.bytes + data.offset,
        .fold = view_get(view, fold),
        .zone_location = view_get(view, has_zone) ? object.address + zone.offset : 0,
        .naive_size = zone.offset,
    };
    return true;
}

static bool time_form(struct python *python, struct object object, struct form *form)
{
    struct time_fields fields;
    if (!read_time_fields(python, object, &fields))
        return false;
    if (!fields.zone_location && object.type == object.type->kind_type)
        form->size = fields.naive_size;
    return true;
}

static bool time_items(struct python *python, struct object object, struct child_visitor *visitor)
{
    struct time_fields fields;
    struct child zone = {.via = VIA_ATTRIBUTE, .name = "tzinfo"};
    return read_time_fields(python, object, &fields) &&
           (!fields.zone_location ||
            children_visit_word(python, fields.zone_location, zone, visitor));
}

static bool print_time(struct printer *printer, struct object object)
{
    struct text *out = printer->out;
    bool has_date = object.type->kind_id == KIND_DATETIME;
    struct time_fields fields;
    address_t zone = 0;
    if (!read_time_fields(printer->python, object, &fields) ||
        (fields.zone_location && !read_word(printer->python, fields.zone_location, &zone)))
        return false;

    text_printf(out, "%s(", object.type->c_name);
    if (has_date)
        text_printf(out, "%u, %u, %u, ", fields.data[0] << 8 | fields.data[1], fields.data[2],
                    fields.data[3]);
    const uint8_t *time = fields.data + (has_date ? DATE_BYTES : 0);
    unsigned microsecond = time[3] << 16 | time[4] << 8 | time[5];
    text_printf(out, "%u, %u", time[0], time[1]);
    if (time[2] || microsecond)
        text_printf(out, ", %u", time[2]);
    if (microsecond)
        text_printf(out, ", %u", microsecond);
    return print_text(printer, has_date && fields.fold ? ", fold=1" : "") &&
           print_text(printer, zone ? ", tzinfo=" : "") &&
           (!zone || print_inner(printer, object, zone)) &&
           print_text(printer, !has_date && fields.fold ? ", fold=1)" : ")");
}

const struct kind time_kind = {
    .names = {"datetime.time"},
    .shape = KIND_SHAPE(time),
    .form = time_form,
    .items = time_items,
    .print = print_time,
};

const struct kind datetime_kind = {
    .names = {"datetime.datetime"},
    .shape = KIND_SHAPE(datetime),
    .form = time_form,
    .items = time_items,
    .print = print_time,
};

static bool read_duration(struct python *python, address_t address, int64_t parts[static 3])
{
    const struct layout *layout = python->layout;
    struct view view;
    if (!read_view(python, address, layout->timedelta.shape, &view))
        return false;
    parts[0] = view_signed(view, layout->timedelta.days);
    parts[1] = view_signed(view, layout->timedelta.seconds);
    parts[2] = view_signed(view, layout->timedelta.microseconds);
    return true;
}

static bool print_timedelta(struct printer *printer, struct object object)
{
    static const char *const keywords[] = {"days=", "seconds=", "microseconds="};
    bool has_keywords = printer->python->version >= TIMEDELTA_KEYWORDS_SINCE;
    int64_t parts[3];
    if (!read_duration(printer->python, object.address, parts))
        return false;
    size_t count = parts[2] ? 3 : parts[1] ? 2 : parts[0] != 0;
    const char *separator = "";
    text_printf(printer->out, "%s(%s", object.type->c_name, count ? "" : "0");
    for (size_t i = 0; i < count; i++) {
        if (has_keywords && !parts[i])
            continue;
        text_printf(printer->out, "%s%s%" PRId64, separator, has_keywords ? keywords[i] : "",
                    parts[i]);
        separator = ", ";
    }
    return print_text(printer, ")");
}

const struct kind timedelta_kind = {
    .names = {"datetime.timedelta"},
    .shape = KIND_SHAPE(timedelta),
    .print = print_timedelta,
};

static bool print_timezone(struct printer *printer, struct object object)
{
    struct python *python = printer->python;
    const struct layout *layout = python->layout;
    struct view view;
    int64_t parts[3];
    if (!read_view(python, object.address, layout->timezone.shape, &view))
        return false;
    address_t arguments[] = {view_get(view, layout->timezone.offset),
                             view_get(view, layout->timezone.name)};
    if (!read_duration(python, arguments[0], parts))
        return false;
    /* A timezone with no name and a zero offset is always the singleton timezone.utc. */
    if (arguments[1] || parts[0] || parts[1] || parts[2])
        return print_call(printer, object.type->c_name, arguments, arguments[1] ? 2 : 1);
    return print_format(printer, "%s.utc", object.type->c_name);
}

const struct kind timezone_kind = {
    .names = {"datetime.timezone"},
    .shape = KIND_SHAPE(timezone),
    .owns_fields = true,
    .print = print_timezone,
};
