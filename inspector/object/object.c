#include "object/object.h"

#include "object/dict.h"

enum {
    SMALL_OBJECT_BYTES = 4096
};

struct refcount split_refcount_of(const struct layout *layout, struct view header)
{
    int64_t local = view_signed(header, layout->object.local_refcount);
    int64_t shared = view_signed(header, layout->object.shared_refcount) >> SHARED_REFCOUNT_SHIFT;
    if (local == IMMORTAL_LOCAL_REFCOUNT)
        return (struct refcount){.count = local, .immortal = true, .alive = true};

    struct refcount refcount = {.deferred = shared > DEFERRED_REFCOUNT_BIAS / 2};
    refcount.count = local + shared - (refcount.deferred ? DEFERRED_REFCOUNT_BIAS : 0);
    /* A count that waits to be merged by the owning thread may add up to 0 for a while. */
    refcount.alive = (uint64_t)llabs(refcount.count) < MAX_REFCOUNT &&
                     (refcount.count > 0 || refcount.deferred || local > 0);
    return refcount;
}

static bool fail_no_object(address_t address, const char *reason)
{
    return fail_at(ERROR_CORRUPT, address, "no object at " ADDRESS ": %s", address, reason);
}

bool object_open(struct python *python, address_t address, struct object *object)
{
    const struct layout *layout = python->layout;
    struct view header;
    if (!read_view(python, address, layout->object.shape, &header))
        return error_is_damage() && !read_was_unsaved(python) &&
               fail_no_object(address, "nothing is mapped there");
    if (address % WORD)
        return fail_no_object(address, "an object's address is a multiple of 8");

    const struct type *type = type_at(python, view_get(header, layout->object.type));
    if (!type)
        return error_is_damage() && !read_was_unsaved(python) &&
               fail_no_object(address,
                              "its ob_type is not a type, so it was freed or was never an object");
    if (!refcount_of(python, header).alive)
        return fail_at(ERROR_CORRUPT, address,
                       "no live object at " ADDRESS
                       ": it looks like a freed %s, or one being freed",
                       address, type_name(python, type));
    *object = (struct object){address, type};
    return true;
}

bool object_open_as(struct python *python, address_t address, enum kind_id kind,
                    struct object *object)
{
    return object_open(python, address, object) &&
           (object->type->kind_id == kind ||
            fail_at(ERROR_CORRUPT, address, "the object at " ADDRESS " is a %s, not a %s", address,
                    type_name(python, object->type), python->kinds[kind]->names[0]));
}

bool object_open_field(struct python *python, address_t base, struct field field,
                       struct object *object)
{
    address_t address = 0;
    return read_field(python, base, field, &address) && object_open(python, address, object);
}

bool object_prefix(struct python *python, struct object object, struct prefix *prefix)
{
    *prefix = object.type->prefix;
    if (!(object.type->flags & TYPE_FLAG_TYPE_SUBCLASS))
        return true;
    /* `type` is a GC type, but a static type is a bare struct. */
    uint64_t flags = 0;
    if (!read_field(python, object.address, python->layout->type.flags, &flags))
        return false;
    if (!(flags & TYPE_FLAG_HEAP))
        *prefix = (struct prefix){0};
    return true;
}

bool form_add_items(struct python *python, struct object object, struct form *form)
{
    uint64_t size = 0;
    if (!read_count(python, object.address, python->layout->var_object.size, &size))
        return false;
    form->item_count = size;
    form->size += size * object.type->itemsize;
    return true;
}

bool object_form(struct python *python, struct object object, struct form *form)
{
    const struct type *type = object.type;
    *form = (struct form){.size = type->basicsize, .declaration = type->declaration};
    if (type->kind->form ? !type->kind->form(python, object, form)
                         : type->itemsize && !form_add_items(python, object, form))
        return false;

    /* A struct sequence has members past the items that ob_size counts. */
    form->size = max_u64(form->size, type->members_end);
    if (type->dictoffset < 0 && !type->has_managed_dict)
        form->size = align_up(form->size, WORD);

    if (!type->has_inline_values)
        return true;
    uint64_t capacity = 0;
    if (!read_field(python, object.address + type->basicsize, python->layout->dict_values.capacity,
                    &capacity))
        return false;
    form->size += dict_values_size(python->layout, capacity);
    return true;
}

bool object_check_size(struct python *python, struct object object, uint64_t size)
{
    return size <= SMALL_OBJECT_BYTES || target_maps(python->target, object.address + size - 1) ||
           fail_at(ERROR_CORRUPT, object.address,
                   "the object at " ADDRESS " claims %" PRIu64 " bytes, more than is mapped there",
                   object.address, size);
}

int64_t object_weaklist_offset(struct object object)
{
    const struct type *type = object.type;
    if (type->has_managed_weaklist)
        return PREHEADER_FIRST - (int64_t)(type->prefix.preheader + type->prefix.gc_head);
    return type->weaklistoffset > 0 ? type->weaklistoffset : 0;
}
