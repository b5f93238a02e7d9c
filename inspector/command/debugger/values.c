/* Objects for a debugger's printers and expressions. */
#include "base/escape.h"
#include "command/ref.h"
#include "command/session.h"
#include "obhead/debugger.h"
#include "object/attribute.h"
#include "object/instance.h"
#include "object/kind.h"
#include "runtime/modules.h"

enum {
    BYTES_PER_ITEM = 10
};

static bool give(struct request *request, const char *bytes, size_t length, const char **string)
{
    SCOPED_TEXT(escaped);
    escape_bytes(&escaped, bytes, length, ESCAPE_CONTROLS);
    *string = text_keep(&escaped, &request->session->results);
    return *string;
}

static bool give_string(struct request *request, const char *given, const char **string)
{
    return given && give(request, given, strlen(given), string);
}

static bool give_member(struct request *request, const struct member_value *member,
                        struct obhead_value *value)
{
    value->address = member->object;
    return member->object || give_string(request, member->repr, &value->repr);
}

static bool resolve(struct request *request, address_t start, const char *path,
                    struct obhead_value *value)
{
    struct path_end end;
    *value = (struct obhead_value){0};
    bool is_chosen = false;
    size_t length = start ? 0 : path_name_length(path);
    if (!start)
        start = selection_find_name(request, path, &is_chosen);
    return (start ? path_follow(request->python, start, path, length, &end)
                  : modules_follow_path(request->python, path, &end)) &&
           give_member(request, &end.value, value);
}

bool obhead_resolve(struct obhead_session *session, uint64_t start, const char *path,
                    struct obhead_value *value)
{
    struct request request;
    return session_end_call(session, session_begin_call(session, &request) &&
                                         resolve(&request, start, path, value));
}

static struct repr_budget budget_of(const struct obhead_limits *limits)
{
    struct repr_budget budget = limits->items ? REPR_USUAL : REPR_FULL;
    uint64_t for_items = min_u64(limits->items, MAX_REPR_BYTES / BYTES_PER_ITEM) * BYTES_PER_ITEM;
    budget.bytes = max_u64(budget.bytes, for_items);
    if (limits->brief)
        budget = REPR_BRIEF;
    budget.items = limits->items;
    budget.nesting = limits->nesting;
    return budget;
}

static bool has_items(struct object object)
{
    return object.type->kind->items && object.type->kind->length;
}

static bool may_have_children(struct python *python, struct object object)
{
    struct dict_place place;
    if (has_items(object))
        return true;
    for (const struct type *type = object.type; type; type = type->base)
        if (type->member_count)
            return true;
    return instance_dict_place(python, object, &place) && place.kind != DICT_NONE;
}

static bool describe(struct request *request, address_t address, const struct obhead_limits *limits,
                     struct obhead_value *value)
{
    struct python *python = request->python;
    struct object object;
    *value = (struct obhead_value){.address = address};
    if (object_open(python, address, &object)) {
        value->has_children = may_have_children(python, object);
        if (!give_string(request, ref_class_name(python, object), &value->type))
            return false;
    }
    CLEANUP(repr_free) struct repr repr = {0};
    return !limits || (repr_make(python, address, budget_of(limits), &repr) &&
                       give(request, text_string(&repr.text), repr.text.length, &value->repr));
}

bool obhead_describe(struct obhead_session *session, uint64_t address,
                     const struct obhead_limits *limits, struct obhead_value *value)
{
    struct request request;
    return session_end_call(session, session_begin_call(session, &request) &&
                                         describe(&request, address, limits, value));
}

/* A run of an object's children. With no room for any, they are only counted. */
struct page {
    struct request request;
    uint64_t first;
    size_t room;
    struct obhead_value *children;
    uint64_t position; /* of the next child, among them all */
    bool failed;
};

static struct obhead_value *next_child(struct page *page)
{
    uint64_t place = page->position++ - page->first;
    return place < page->room ? &page->children[place] : NULL;
}

static bool name_by_key(struct request *request, address_t key, const char **name)
{
    CLEANUP(repr_free) struct repr repr = {0};
    SCOPED_TEXT(text);
    if (!repr_make(request->python, key, REPR_BRIEF, &repr))
        return false;
    text_printf(&text, "[%s]", text_string(&repr.text));
    return text_check(&text) && give_string(request, text_string(&text), name);
}

static bool take_item(struct child_visitor *visitor, const struct child *item)
{
    struct page *page = visitor->context;
    if (item->via == VIA_INDEX)
        page->position = item->index;
    else if (item->via != VIA_KEY && item->via != VIA_ELEMENT)
        return true;
    struct obhead_value *child = next_child(page);
    if (child) {
        *child = (struct obhead_value){.address = item->object, .name = child->name};
        page->failed =
            item->via == VIA_KEY && !name_by_key(&page->request, item->key, &child->name);
    }
    return !page->failed && page->position < page->first + page->room;
}

static bool take_items(struct page *page, struct object object)
{
    struct python *python = page->request.python;
    const struct kind *kind = object.type->kind;
    struct child_visitor visitor = {
        .visit = take_item, .context = page, .first_index = page->first};
    uint64_t length = 0;
    if (!kind->length(python, object, &length))
        return false;
    if (page->room && page->first < length && !kind->items(python, object, &visitor)) {
        bool is_full = page->position >= page->first + page->room;
        if (page->failed || (!is_full && !error_is_damage()))
            return false;
    }
    page->position = length;
    return true;
}

static bool is_own(const struct attribute *attribute)
{
    bool is_member = attribute->storage == STORAGE_SLOT || attribute->storage == STORAGE_MEMBER;
    return (attribute->value.object || attribute->value.repr) &&
           (!attribute->from_type || is_member);
}

static bool take_attributes(struct page *page, struct object object)
{
    CLEANUP(attribute_list_free) struct attribute_list list = {0};
    if (!attribute_list_make(page->request.python, object, NULL, &list))
        return false;
    vector_for_each (attribute, &list.attributes) {
        bool is_inherited = is_class(object) && attribute->owner.address != object.address;
        struct obhead_value *child = is_own(attribute) && !is_inherited ? next_child(page) : NULL;
        if (child &&
            !(give(&page->request, attribute->name, attribute->name_length, &child->name) &&
              give_member(&page->request, &attribute->value, child)))
            return false;
    }
    return true;
}

static bool fill_page(struct obhead_session *session, address_t address, struct page *page)
{
    struct object object;
    if (!session_begin_call(session, &page->request) ||
        !object_open(page->request.python, address, &object))
        return false;
    for (size_t i = 0; i < page->room; i++) {
        char *name = arena_printf(&session->results, "[%" PRIu64 "]", page->first + i);
        page->children[i] = (struct obhead_value){.name = name, .repr = "<NULL or unreadable>"};
        if (!name)
            return false;
    }
    return (!has_items(object) || take_items(page, object)) && take_attributes(page, object);
}

bool obhead_count_children(struct obhead_session *session, uint64_t address, uint64_t *count)
{
    struct page page = {0};
    bool counted = fill_page(session, address, &page);
    *count = page.position;
    return session_end_call(session, counted);
}

bool obhead_list_children(struct obhead_session *session, uint64_t address, uint64_t first,
                          size_t count, struct obhead_value *children)
{
    struct page page = {.first = first, .room = count, .children = children};
    return session_end_call(session, fill_page(session, address, &page));
}
