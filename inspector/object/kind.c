#include "object/kind.h"

#include "base/vector.h"
#include "object/proof/proof.h"

#include <pthread.h>

const struct kind plain_kind = {.names = {"object"}, .shape = KIND_SHAPE(object)};

static const struct kind *const kinds[] = {
#define KIND(name) &name##_kind,
#include "object/kinds.def"
};

static bool is_among(const char *name, const char *const *names, size_t count)
{
    for (size_t i = 0; i < count && names[i]; i++) {
        if (names[i][0] == name[0] && strcmp(names[i], name) == 0)
            return true;
    }
    return false;
}

static const struct shape *shape_of(const struct python *python, const struct kind *kind)
{
    return (const struct shape *)((const char *)python->layout + kind->shape);
}

/* Anyone may call a class "list", and from 3.11 even that name lies in the interpreter itself. */
static bool name_is_genuine(struct python *python, const struct type *type)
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

/* The heap's workers each have their own `python`, but share the layout that this may extend. */
static bool measure_struct(struct python *python, const struct type *type, const struct kind *kind,
                           struct shape *shape)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    bool loaded = shape_of(python, kind)->size || load_module_structs(python, type);
    *shape = *shape_of(python, kind);
    pthread_mutex_unlock(&lock);
    return loaded;
}

static bool fits_shape(const struct python *python, const struct shape *shape,
                       const struct type *type)
{
    return shape->size && (type->itemsize || shape->size <= type->basicsize) &&
           (!python->layout->has_assumed_structs ||
            proof_fits_type(python, shape->declaration, type));
}

static void use_kind(struct python *python, struct type *type, const struct kind *kind)
{
    type->kind = kind;
    type->kind_type = type;
    type->declaration = shape_of(python, kind)->declaration;
}

bool kind_assign(struct python *python, struct type *type)
{
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        const struct kind *kind = kinds[i];
        if (!is_among(type->c_name, kind->names, COUNT_OF(kind->names)) ||
            !name_is_genuine(python, type))
            continue;
        struct shape shape;
        if (!measure_struct(python, type, kind, &shape))
            return false;
        if (fits_shape(python, &shape, type)) {
            use_kind(python, type, kind);
            return true;
        }
    }
    if (type->base) {
        type->kind = type->base->kind;
        type->kind_type = type->base->kind_type;
        type->declaration = type->base->declaration;
    } else {
        use_kind(python, type, &plain_kind);
    }
    return true;
}

typedef VECTOR(struct reference_word) reference_words;

static bool add_reference(reference_words *words, const struct type *type,
                          struct reference_word word)
{
    if (word.offset == type->dictoffset || word.offset == type->weaklistoffset)
        return true;
    /* Slots come in their thousands, and never repeat a word. */
    for (size_t i = 0; i < words->count && !type->has_slots; i++) {
        if (words->items[i].offset == word.offset) {
            if (!words->items[i].is_attribute)
                words->items[i] = word;
            return true;
        }
    }
    return vector_push(words, word);
}

static const char *attribute_for(const struct kind *kind, const char *c_field)
{
    for (const struct kind_getter *getter = kind->getters; getter && getter->attribute; getter++) {
        if (strcmp(getter->c_field, c_field) == 0)
            return getter->attribute;
    }
    return NULL;
}

static bool add_fields(reference_words *words, const struct type *type,
                       const struct c_struct *declaration, uint32_t base, uint32_t header_size)
{
    const struct kind *kind = type->kind;
    for (size_t i = 0; i < declaration->member_count; i++) {
        const struct c_member *field = &declaration->members[i];
        uint32_t offset = base + field->offset;
        if (field->element_size || is_among(field->name, kind->borrowed, COUNT_OF(kind->borrowed)))
            continue;
        if (field->nested && !field->nested->is_union &&
            !add_fields(words, type, field->nested, offset, header_size))
            return false;
        if (field->holds != C_OBJECT || offset < header_size)
            continue;
        const char *attribute = attribute_for(kind, field->name);
        struct reference_word word = {attribute ? attribute : field->name, offset, attribute};
        if (!add_reference(words, type, word))
            return false;
    }
    return true;
}

static bool add_members(reference_words *words, const struct type *type)
{
    for (size_t i = 0; i < type->member_count; i++) {
        const struct member *member = &type->members[i];
        bool holds_object = member->code == MEMBER_OBJECT || member->code == MEMBER_OBJECT_OR_UNSET;
        /* Past tp_basicsize lie a struct sequence's items, which its kind visits. */
        if (holds_object && member->offset < type->basicsize &&
            !add_reference(words, type,
                           (struct reference_word){member->name, (uint32_t)member->offset, true}))
            return false;
    }
    return true;
}

bool kind_list_references(struct python *python, struct type *type)
{
    CLEANUP(vector_free) reference_words words = {0};
    const struct type *base = type->base;
    for (size_t i = 0; base && i < base->reference_count; i++) {
        if (!vector_push(&words, base->references[i]))
            return false;
    }
    if (type->kind_type == type && type->kind->owns_fields &&
        !add_fields(&words, type, type->declaration, 0, python->layout->object.shape.size))
        return false;
    if (!add_members(&words, type))
        return false;
    type->reference_count = words.count;
    type->references = arena_copy(&python->arena, words.items, words.count * sizeof *words.items);
    return type->references != NULL;
}

uint32_t kind_getter_offset(const struct type *type, const char *attribute)
{
    for (size_t i = 0; i < type->reference_count; i++) {
        const struct reference_word *word = &type->references[i];
        if (word->is_attribute && strcmp(word->name, attribute) == 0)
            return word->offset;
    }
    return 0;
}
