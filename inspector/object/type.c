#include "object/type.h"

#include "base/vector.h"
#include "object/dict.h"
#include "object/kind.h"
#include "object/member.h"
#include "object/string.h"

#include <unistr.h>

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

/* What the type says of itself, without a look at its base. */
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

/* The rest, once its base is known. */
static bool complete(struct python *python, struct type *type, const struct type *base)
{
    type->base = base;
    type->base_is_damaged = !base && view_get(type->view, python->layout->type.base);
    return member_read_all(python, type) && kind_assign(python, type) &&
           kind_list_references(python, type) &&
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

static bool append_heap_type_name(struct python *python, struct type *type, struct text *out)
{
    const struct layout *layout = python->layout;
    struct dict_entry module;
    struct object object;
    if (!dict_find(python, view_get(type->view, layout->type.dict), "__module__", &module))
        return false;
    if (module.value && object_open(python, module.value, &object) && is_string(object)) {
        if (!string_append(python, module.value, out))
            return false;
        if (text_equals(out, python->features.python2 ? "__builtin__" : "builtins"))
            text_truncate(out, 0);
        else
            text_append_char(out, '.');
    }
    type->name_has_module = out->length > 0;
    struct field name =
        layout->heap_type.qualname.present ? layout->heap_type.qualname : layout->heap_type.name;
    return string_append_field(python, type->address, name, out);
}

const char *type_name(struct python *python, const struct type *type)
{
    if (type->name)
        return type->name;
    struct type *cached = address_map_get(&python->types, type->address);
    cached->name = type->c_name; /* already now, for a message about the name's own objects */

    SCOPED_TEXT(name);
    if ((type->flags & TYPE_FLAG_HEAP) && append_heap_type_name(python, cached, &name)) {
        const char *kept = text_keep(&name, &python->arena);
        cached->name = kept ? kept : type->c_name;
    }
    return cached->name;
}

const char *type_short_name(const struct type *type)
{
    const char *dot = strrchr(type->c_name, '.');
    return dot ? dot + 1 : type->c_name;
}

/* Objects/typeobject.c: such a type's tp_subclasses holds its index there, plus one. */
bool type_state_in(struct python *python, const struct type *type, address_t interpreter,
                   address_t *state)
{
    const struct layout *layout = python->layout;
    *state = 0;
    if (!layout->static_type_state.shape.size || !(type->flags & TYPE_FLAG_STATIC_BUILTIN) ||
        !interpreter)
        return true;

    uint64_t index = view_get(type->view, layout->type.subclasses) - 1;
    struct field tables[] = {layout->interpreter_state.builtin_types,
                             layout->interpreter_state.extension_types};
    for (size_t i = 0; i < COUNT_OF(tables) && !*state; i++) {
        address_t entry = interpreter + tables[i].offset + index * tables[i].size;
        address_t owner = 0;
        if (!check_proved(python, tables[i]) ||
            (index < tables[i].count &&
             !read_field(python, entry, layout->static_type_state.type, &owner)))
            return false;
        if (owner == type->address)
            *state = entry;
    }
    return true;
}

bool type_interpreter_state(struct python *python, const struct type *type, address_t *state)
{
    return type_state_in(python, type, python->interpreter, state);
}

bool type_dict(struct python *python, const struct type *type, address_t *dict)
{
    address_t state = 0;
    *dict = view_get(type->view, python->layout->type.dict);
    return type_interpreter_state(python, type, &state) &&
           (!state || read_field(python, state, python->layout->static_type_state.dict, dict));
}

bool type_extends(const struct type *type, address_t other)
{
    while (type && type->address != other)
        type = type->base;
    return type != NULL;
}

/* Objects/typeobject.c: a class statement points tp_name at the characters of __name__. */
bool type_is_from_c(struct python *python, const struct type *type)
{
    const struct layout *layout = python->layout;
    struct object name;
    struct characters characters;
    if (!(type->flags & TYPE_FLAG_HEAP))
        return true;
    if (!object_open_field(python, type->address, layout->heap_type.name, &name) ||
        !string_characters(python, name, &characters))
        return false;
    /* Past ASCII it points at a UTF-8 copy instead. */
    return characters.data != view_get(type->view, layout->type.name) &&
           u8_mbsnlen((const uint8_t *)type->c_name, strlen(type->c_name)) == strlen(type->c_name);
}
