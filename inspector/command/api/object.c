/* The API calls that return one object's header and attributes as C data. */
#include "command/api/value.h"
#include "command/ref.h"
#include "command/session.h"
#include "object/attributes/attribute.h"
#include "object/instance.h"

static bool read_header(struct request *request, address_t address, struct obhead_header *header)
{
    struct python *python = request->python;
    struct object object;
    struct view start;
    struct prefix prefix;
    struct form form;
    struct dict_place place;
    if (!object_open(python, address, &object) ||
        !read_view(python, address, python->layout->object.shape, &start) ||
        !object_prefix(python, object, &prefix) || !object_form(python, object, &form) ||
        !object_check_size(python, object, form.size) ||
        !instance_dict_place(python, object, &place))
        return false;
    struct refcount refcount = refcount_of(python, start);
    *header = (struct obhead_header){.type_address = object.type->address,
                                     .refcount = refcount.count,
                                     .is_immortal = refcount.immortal,
                                     .size = prefix.preheader + prefix.gc_head + form.size,
                                     .dict_kind = place.kind,
                                     .dict = place.dict};
    return value_give_string(request, repr_class_name(python, object), &header->type);
}

bool obhead_read_header(struct obhead_session *session, uint64_t address,
                        struct obhead_header *header)
{
    struct request request;
    bool done = false;
    do
        done = session_begin_call(session, &request) && read_header(&request, address, header);
    while (session_must_repeat(session));
    return session_end_call(session, done);
}

static bool give_value(struct request *request, const struct member_value *member,
                       const struct obhead_limits *limits, struct obhead_value *value)
{
    if (member->object)
        return value_describe(request, member->object, limits, value);
    return !member->repr || (value_give_member(request, member, value) &&
                             value_give_string(request, member->type_name, &value->type));
}

static bool give_attribute(struct request *request, const struct attribute *attribute,
                           const struct obhead_limits *limits, struct obhead_attribute *given)
{
    given->storage = attribute->storage;
    given->location = attribute->location;
    given->is_shadowed = attribute->shadowed;
    return give_value(request, &attribute->value, limits, &given->value) &&
           value_give(request, attribute->name, attribute->name_length, &given->value.name) &&
           (!attribute->owner.address ||
            value_give_string(request, class_name(request->python, &attribute->owner),
                              &given->owner));
}

static bool list_attributes(struct request *request, address_t address,
                            const struct obhead_limits *limits,
                            struct obhead_attributes *attributes)
{
    CLEANUP(attribute_list_free) struct attribute_list list = {0};
    struct object object;
    if (!object_open(request->python, address, &object) ||
        !attribute_list_make(request->python, object, NULL, &list))
        return false;
    size_t count = list.attributes.count;
    struct obhead_attribute *items = arena_alloc(&request->session->results, count, sizeof *items);
    if (!items)
        return false;
    const char *damage = list.damage;
    for (size_t i = 0; i < count; i++) {
        const struct attribute *attribute = &list.attributes.items[i];
        if (!give_attribute(request, attribute, limits, &items[i]))
            return false;
        damage = damage ? damage : attribute->damage;
    }
    *attributes = (struct obhead_attributes){.items = items, .count = count};
    return !damage || value_give_string(request, damage, &attributes->damage);
}

/* The list takes over the session's results, so that its values can be passed to other calls. */
struct owned_attributes {
    struct obhead_attributes attributes;
    struct arena arena; /* which also holds this struct */
};

struct obhead_attributes *obhead_list_attributes(struct obhead_session *session, uint64_t address,
                                                 const struct obhead_limits *limits)
{
    struct request request;
    struct owned_attributes *owned = NULL;
    bool listed = false;
    do
        listed = session_begin_call(session, &request) &&
                 (owned = arena_alloc(&session->results, 1, sizeof *owned)) &&
                 list_attributes(&request, address, limits, &owned->attributes);
    while (session_must_repeat(session));
    if (!session_end_call(session, listed) || !owned)
        return NULL;
    owned->arena = session->results;
    session->results = (struct arena){0};
    return &owned->attributes;
}

void obhead_free_attributes(struct obhead_attributes *attributes)
{
    if (!attributes)
        return;
    struct arena arena = ((struct owned_attributes *)attributes)->arena;
    arena_free(&arena);
}
