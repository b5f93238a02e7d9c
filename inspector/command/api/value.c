/* The API calls that resolve a path and describe a value. */
#include "command/api/value.h"
#include "command/debugger/selection.h"

#include "base/escape.h"
#include "command/operand.h"
#include "command/ref.h"
#include "command/session.h"
#include "object/children.h"
#include "object/instance.h"
#include "object/types/c_fields.h"
#include "runtime/modules.h"

enum {
    BYTES_PER_ITEM = 10
};

bool value_give(struct request *request, const char *bytes, size_t length, const char **string)
{
    SCOPED_TEXT(escaped);
    escape_bytes(&escaped, bytes, length, ESCAPE_CONTROLS);
    *string = text_keep(&escaped, &request->session->results);
    return *string;
}

bool value_give_string(struct request *request, const char *given, const char **string)
{
    return given && value_give(request, given, strlen(given), string);
}

bool value_give_member(struct request *request, const struct member_value *member,
                       struct obhead_value *value)
{
    value->address = member->object;
    return member->object || value_give_string(request, member->repr, &value->repr);
}

/* Unlike an OBJECT, a path from a debugger is never C. */
static bool follow(struct request *request, address_t start, const char *path, struct path_end *end)
{
    if (start)
        return path_follow(request->python, start, path, 0, end);
    if (!request_has_host(request))
        return operand_follow(request, path, end);
    struct selected_name name = selection_find_name(request, path);
    return name.exists ? selection_follow_name(request, name, path, end)
                       : modules_follow_path(request->python, path, end);
}

bool obhead_resolve(struct obhead_session *session, uint64_t start, const char *path,
                    struct obhead_value *value)
{
    struct request request;
    struct path_end end;
    *value = (struct obhead_value){0};
    bool done = false;
    do
        done = session_begin_call(session, &request) && follow(&request, start, path, &end) &&
               value_give_member(&request, &end.value, value);
    while (session_must_repeat(session));
    return session_end_call(session, done);
}

static struct repr_budget budget_of(const struct obhead_limits *limits)
{
    struct repr_budget budget = limits->items ? REPR_USUAL : REPR_FULL;
    uint64_t for_items = min_u64(limits->items, MAX_REPR_BYTES / BYTES_PER_ITEM) * BYTES_PER_ITEM;
    budget.bytes = max_u64(budget.bytes, for_items);
    if (limits->is_brief)
        budget = REPR_BRIEF;
    budget.items = limits->items;
    budget.nesting = limits->nesting;
    return budget;
}

bool value_has_items(struct object object)
{
    return object.type->kind->items && object.type->kind->length;
}

static bool may_have_children(struct python *python, struct object object)
{
    struct dict_place place;
    if (value_has_items(object))
        return true;
    for (const struct type *type = object.type; type; type = type->base)
        if (type->member_count)
            return true;
    if (instance_dict_place(python, object, &place) && place.kind != OBHEAD_DICT_NONE)
        return true;
    const struct c_fields *fields = c_fields_of(python, object.type);
    return fields && fields->count;
}

bool value_describe(struct request *request, address_t address, const struct obhead_limits *limits,
                    struct obhead_value *value)
{
    struct python *python = request->python;
    struct object object;
    *value = (struct obhead_value){.address = address};
    if (object_open(python, address, &object)) {
        value->has_children = may_have_children(python, object);
        if (!value_give_string(request, repr_class_name(python, object), &value->type))
            return false;
    }
    CLEANUP(repr_free) struct repr repr = {0};
    return !limits ||
           (repr_make(python, address, budget_of(limits), &repr) &&
            value_give(request, text_string(&repr.text), repr.text.length, &value->repr));
}

bool obhead_describe(struct obhead_session *session, uint64_t address,
                     const struct obhead_limits *limits, struct obhead_value *value)
{
    struct request request;
    bool done = false;
    do
        done = session_begin_call(session, &request) &&
               value_describe(&request, address, limits, value);
    while (session_must_repeat(session));
    return session_end_call(session, done);
}
