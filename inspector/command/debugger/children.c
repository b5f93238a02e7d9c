/* Lists an object's children a page at a time, for a debugger's pretty-printers. */
#include "object/children.h"
#include "command/api/value.h"
#include "command/session.h"
#include "obhead/debugger.h"
#include "object/attributes/attribute.h"
#include "object/text/repr.h"

/* A page of an object's children. If `room` is 0, they are only counted. */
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
    return text_check(&text) && value_give_string(request, text_string(&text), name);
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
    bool is_member =
        attribute->storage == OBHEAD_STORAGE_SLOT || attribute->storage == OBHEAD_STORAGE_MEMBER;
    struct member_value value = attribute_stored(attribute);
    return (value.object || value.repr) && (!attribute->from_type || is_member || attribute->field);
}

static bool take_attributes(struct page *page, struct object object)
{
    CLEANUP(attribute_list_free) struct attribute_list list = {0};
    if (!attribute_list_make(page->request.python, object, NULL, &list))
        return false;
    vector_for_each (attribute, &list.attributes) {
        bool is_inherited = is_class(object) && attribute->owner.address != object.address;
        struct obhead_value *child = is_own(attribute) && !is_inherited ? next_child(page) : NULL;
        struct member_value value = attribute_stored(attribute);
        if (child &&
            !(value_give(&page->request, attribute->name, attribute->name_length, &child->name) &&
              value_give_member(&page->request, &value, child)))
            return false;
    }
    return true;
}

static bool try_page(struct obhead_session *session, address_t address, struct page *page)
{
    struct object object;
    page->position = 0;
    if (!session_begin_call(session, &page->request) ||
        !object_open(page->request.python, address, &object))
        return false;
    for (size_t i = 0; i < page->room; i++) {
        char *name = arena_printf(&session->results, "[%" PRIu64 "]", page->first + i);
        page->children[i] = (struct obhead_value){.name = name, .repr = "<NULL or unreadable>"};
        if (!name)
            return false;
    }
    return (!value_has_items(object) || take_items(page, object)) && take_attributes(page, object);
}

static bool fill_page(struct obhead_session *session, address_t address, struct page *page)
{
    bool filled = false;
    do
        filled = try_page(session, address, page);
    while (session_must_repeat(session));
    return filled;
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
