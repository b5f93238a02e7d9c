#include "object/type_load.h"

#include "object/identifier.h"
#include "object/object.h"
#include "object/types/reference_words.h"
#include "object/types/struct_fit.h"

static bool fail_no_type(address_t address)
{
    return fail_at(ERROR_CORRUPT, address, "no type object at " ADDRESS, address);
}

static bool derives_from_type(struct python *python, address_t type)
{
    for (unsigned depth = 0; type && type != python->type_type; depth++)
        if (depth == MAX_METATYPE_DEPTH ||
            !read_field(python, type, python->layout->type.base, &type))
            return false;
    return type;
}

/*
 * A type's type is a subclass of `type`, and so on up to `type` itself. The chain can also be a
 * circle, because assigning to __class__ can make a metaclass its own type.
 */
static bool check_metatypes(struct python *python, address_t type)
{
    const struct layout *layout = python->layout;
    address_t metatype = type;
    for (unsigned depth = 0; depth < MAX_METATYPE_DEPTH; depth++) {
        uint64_t flags = 0;
        if (!read_field(python, metatype, layout->object.type, &metatype))
            return false;
        if (metatype == python->type_type)
            return true;
        if (!metatype || metatype % WORD)
            return fail_no_type(type);
        if (!read_field(python, metatype, layout->type.flags, &flags))
            return false;
        if (!(flags & TYPE_FLAG_TYPE_SUBCLASS))
            return fail_no_type(type);
    }
    return derives_from_type(python, metatype) || fail_no_type(type);
}

/* An extension's static type has no ob_type until PyType_Ready() gives it one. */
static bool is_unready_static_type(struct python *python, struct view view)
{
    const struct layout *layout = python->layout;
    return !view_get(view, layout->object.type) &&
           !(view_get(view, layout->type.flags) & (TYPE_FLAG_READY | TYPE_FLAG_HEAP)) &&
           refcount_of(python, view).alive && target_module_at(python->target, view.address) &&
           target_module_at(python->target, view_get(view, layout->type.name));
}

static void place_prefix(const struct python *python, struct type *type)
{
    enum values_style values = python->features.values;
    type->has_managed_dict = values >= VALUES_OWN_WORD && (type->flags & TYPE_FLAG_MANAGED_DICT);
    type->has_managed_weaklist =
        values >= VALUES_TAGGED && (type->flags & TYPE_FLAG_MANAGED_WEAKREF);
    type->has_inline_values = values == VALUES_INLINE && (type->flags & TYPE_FLAG_INLINE_VALUES);
    if (type->has_managed_dict || type->has_managed_weaklist)
        type->prefix.preheader = PREHEADER_SIZE;
    if ((type->flags & TYPE_FLAG_GC) && !python->features.free_threaded)
        type->prefix.gc_head = python->layout->gc_head.shape.size;
}

/* Reads the fields that do not depend on the type's base. */
static bool read_own_fields(struct python *python, address_t address, struct type *type)
{
    const struct layout *layout = python->layout;
    struct view view;
    if (!address || address % WORD)
        return fail_no_type(address);
    if (!read_view(python, address, layout->type.shape, &view) ||
        !(is_unready_static_type(python, view) || check_metatypes(python, address)))
        return false;

    *type = (struct type){
        .address = address,
        .view = view,
        .flags = view_get(view, layout->type.flags),
        .basicsize = view_get(view, layout->type.basicsize),
        .itemsize = view_get(view, layout->type.itemsize),
        .dictoffset = view_signed(view, layout->type.dictoffset),
        .weaklistoffset = view_signed(view, layout->type.weaklistoffset),
    };
    if (type->basicsize > MAX_BASICSIZE || type->itemsize > MAX_ITEMSIZE ||
        !refcount_of(python, view).alive)
        return fail_no_type(address);
    place_prefix(python, type);
    type->c_name = read_kept_c_string(python, view_get(view, layout->type.name));
    return type->c_name != NULL;
}

/* Objects/typeobject.c: a type's spec declares three offsets as members, but they are no fields. */
static bool only_declares_an_offset(const struct python *python, const struct type *type,
                                    const struct member *member)
{
    static const char *const names[] = {"__dictoffset__", "__weaklistoffset__",
                                        "__vectorcalloffset__"};
    return member->code == MEMBER_SSIZE && type->address != python->type_type &&
           is_listed_name(member->name, names, COUNT_OF(names));
}

/* Fills in the type's members. A damaged table gives those before the damage. */
static bool read_members(struct python *python, struct type *type)
{
    const struct layout *layout = python->layout;
    address_t slots = 0;
    type->has_slots = (type->flags & TYPE_FLAG_HEAP) &&
                      read_field(python, type->address, layout->heap_type.slots, &slots) && slots;
    type->members_end = type->base ? type->base->members_end : 0;

    CLEANUP(vector_free) member_list members = {0};
    if (!member_read_table(python, view_get(type->view, layout->type.members), &members) &&
        !error_is_damage())
        return false;
    vector_for_each (member, &members) {
        if (only_declares_an_offset(python, type, member))
            continue;
        uint32_t size = member_as_c(member).size;
        /* `type` has members that only a heap type has room for. */
        if (type->itemsize && !(type->flags & TYPE_FLAG_TYPE_SUBCLASS) && size)
            type->members_end = max_u64(type->members_end, member->offset + size);
        members.items[type->member_count++] = *member;
    }
    type->members =
        arena_copy(&python->arena, members.items, type->member_count * sizeof *members.items);
    return type->members != NULL;
}

/* A Python class may also be named "list", and from 3.11 that name lies in the interpreter too. */
static bool has_trusted_name(struct python *python, const struct type *type)
{
    address_t name = view_get(type->view, python->layout->type.name);
    return (strchr(type->c_name, '.') ||
            target_module_at(python->target, name) == python->layout->interpreter) &&
           type_is_from_c(python, type);
}

/* A standard extension module's structs are in its own DWARF. */
static bool load_module_structs(struct python *python, const struct type *type)
{
    const struct layout *layout = python->layout;
    struct field own[] = {layout->type.dealloc, layout->type.repr, layout->type.name};
    for (size_t i = 0; i < COUNT_OF(own); i++) {
        struct module *module = target_module_at(python->target, view_get(type->view, own[i]));
        if (module && module != layout->interpreter)
            return layout_extend(python->layout, module);
    }
    return true;
}

static bool fits_shape(const struct python *python, const struct shape *shape,
                       const struct type *type)
{
    return shape->size && (type->itemsize || shape->size <= type->basicsize) &&
           (!python->layout->has_assumed_structs ||
            struct_fits_type(python->layout, shape->declaration, type));
}

/* The heap's workers each have their own `python`, but share the layout that this may extend. */
bool type_load_shape(struct python *python, const struct type *type, size_t place,
                     struct shape *shape)
{
    const struct shape *shared = (const void *)((const char *)python->layout + place);
    layout_lock();
    bool loaded = shared->size || load_module_structs(python, type);
    *shape = fits_shape(python, shared, type) ? *shared : (struct shape){0};
    layout_unlock();
    return loaded;
}

/* Python 2 uses some types without making them ready. They have no base, but extend `object`. */
static const struct type *root_of(struct python *python, const struct type *type)
{
    address_t root = 0;
    if (type->base_is_damaged || type->flags & TYPE_FLAG_READY ||
        !python_export(python, "PyBaseObject_Type", &root) || root == type->address)
        return type;
    const struct type *loaded = address_map_get(&python->types, root);
    loaded = loaded ? loaded : type_load(python, root);
    return loaded ? loaded : type;
}

/* A type that no kind names has the kind of its base. */
static bool assign_kind(struct python *python, struct type *type)
{
    const struct type *base = type->base;
    type->kind_id = base ? base->kind_id : KIND_PLAIN;
    type->kind_type = base ? base->kind_type : root_of(python, type);
    type->declaration = base ? base->declaration : python->layout->object.shape.declaration;
    for (enum kind_id id = KIND_PLAIN + 1; id < KIND_COUNT; id++) {
        const struct kind *kind = python->kinds[id];
        struct shape shape;
        if (!is_listed_name(type->c_name, kind->names, COUNT_OF(kind->names)) ||
            !has_trusted_name(python, type))
            continue;
        if (!type_load_shape(python, type, kind->shape, &shape))
            return false;
        if (shape.size) {
            type->kind_id = id;
            type->kind_type = kind->is_partial ? type->kind_type : type;
            type->declaration = shape.declaration;
            break;
        }
    }
    type->kind = python->kinds[type->kind_id];
    return true;
}

/* Fills in the fields that depend on the type's base, and caches the type. */
static bool complete(struct python *python, struct type *type, const struct type *base)
{
    type->base = base;
    type->base_is_damaged = !base && view_get(type->view, python->layout->type.base);
    return read_members(python, type) && assign_kind(python, type) &&
           reference_words_list(python, type) &&
           address_map_put(&python->types, type->address, type);
}

/* Reads up the chain of bases to a known one, then completes the types on the way down. */
static const struct type *load_with_bases(struct python *python, address_t address)
{
    CLEANUP(vector_free) VECTOR(struct type *) chain = {0};
    CLEANUP(address_map_free) struct address_map in_chain = {0};
    const struct type *base = NULL;
    do {
        struct type fields;
        if (!read_own_fields(python, address, &fields)) {
            if (!chain.count || !error_is_damage())
                return NULL;
            break;
        }
        struct type *type = arena_copy(&python->arena, &fields, sizeof fields);
        if (!type || !vector_push(&chain, type) || !address_map_put(&in_chain, address, type))
            return NULL;
        address = view_get(type->view, python->layout->type.base);
        base = address_map_get(&python->types, address);
    } while (address && !base && !address_map_get(&in_chain, address) &&
             chain.count < MAX_CLASS_DEPTH);

    while (chain.count) {
        struct type *type = chain.items[--chain.count];
        if (!complete(python, type, base))
            return NULL;
        base = type;
    }
    return base;
}

const struct type *type_load(struct python *python, address_t address)
{
    if (python->types_loading == MAX_NESTED_TYPE_LOADS) {
        (void)fail_no_type(address);
        return NULL;
    }
    python->types_loading++;
    const struct type *type = load_with_bases(python, address);
    python->types_loading--;
    return type;
}
