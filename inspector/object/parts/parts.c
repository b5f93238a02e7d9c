#include "object/parts/parts.h"

#include "object/member.h"

enum {
    MAX_FLATTENED_ELEMENTS = 1 << 14 /* a longer array of structs is shown as words */
};

struct builder {
    struct python *python;
    struct object object;
    struct object_parts *map;
};

static int64_t part_end(const struct part *part)
{
    return part->offset + (int64_t)(part->size * max_u64(part->count, 1));
}

static bool add(struct builder *builder, struct part part)
{
    return part.name && (!part.size || vector_push(&builder->map->parts, part));
}

/* Adds a part unless an earlier part already covers some of its bytes. */
static bool add_if_free(struct builder *builder, struct part part)
{
    const struct object_parts *map = builder->map;
    if (part.offset < -(int64_t)(map->prefix.preheader + map->prefix.gc_head) ||
        part_end(&part) > (int64_t)map->form.size)
        return true;
    vector_for_each (other, &builder->map->parts) {
        if (other->offset >= part_end(&part) || part_end(other) <= part.offset)
            continue;
        if (other->offset == part.offset && other->role == PART_FIELD)
            other->role = part.role;
        return true;
    }
    return add(builder, part);
}

static struct part word_part(const char *name, enum part_role role, int64_t offset)
{
    return (struct part){.name = name,
                         .type = "PyObject *",
                         .role = role,
                         .holds = C_OBJECT,
                         .offset = offset,
                         .size = WORD};
}

static bool add_array(struct builder *builder, struct part part, uint64_t count)
{
    if (part.holds == C_CHAR) {
        part.character_width = (uint8_t)part.size;
        part.size *= count;
        return add(builder, part);
    }
    part.count = count;
    return !count || add(builder, part);
}

/* Returns the most detailed member of a union. */
static const struct c_member *chosen_alternative(const struct c_struct *declaration)
{
    for (size_t i = 0; i < declaration->member_count; i++) {
        if (declaration->members[i].nested)
            return &declaration->members[i];
    }
    return declaration->members;
}

static bool add_struct(struct builder *builder, const struct c_struct *declaration,
                       const char *prefix, int64_t base, bool ends_object);

static bool add_struct_array(struct builder *builder, const struct c_struct *element,
                             const char *name, int64_t base, uint64_t count)
{
    for (uint64_t i = 0; i < count && count <= MAX_FLATTENED_ELEMENTS; i++) {
        const char *prefix = arena_printf(&builder->map->arena, "%s[%" PRIu64 "].", name, i);
        if (!prefix ||
            !add_struct(builder, element, prefix, base + (int64_t)(i * element->size), false))
            return false;
    }
    return true;
}

/* An array declared with one element or none, at the end of the object, holds its items. */
static uint64_t element_count(const struct builder *builder, const struct c_member *member,
                              int64_t offset, bool ends_object)
{
    const struct type *type = builder->object.type;
    const struct form *form = &builder->map->form;
    uint64_t declared = member->size / member->element_size;
    if (!ends_object || declared > 1 || !type->itemsize || (uint64_t)offset > form->size)
        return declared;
    uint64_t wanted = form->item_count * type->itemsize / member->element_size;
    /* Bytes end with a NUL, and an int that has room for a digit uses it even for 0. */
    if (member->holds == C_CHAR && type->kind->length)
        wanted++;
    else if (type->kind_id == KIND_INTEGER && builder->python->layout->integer.tag.present)
        wanted = max_u64(wanted, 1);
    return min_u64(wanted, (form->size - (uint64_t)offset) / member->element_size);
}

static bool add_member(struct builder *builder, const struct c_member *member, const char *prefix,
                       int64_t base, bool ends_object)
{
    struct arena *arena = &builder->map->arena;
    struct part part = {
        .name = arena_printf(arena, "%s%s", prefix, member->name),
        .type = member->type,
        .holds = member->holds,
        .offset = base + member->offset,
        .size = member->element_size ? member->element_size : member->size,
        .bit_shift = member->bit_shift,
        .bit_width = member->bit_width,
    };
    if (!part.name)
        return false;
    if (member->element_size) {
        uint64_t count = element_count(builder, member, part.offset, ends_object);
        return member->nested
                   ? add_struct_array(builder, member->nested, part.name, part.offset, count)
                   : add_array(builder, part, count);
    }
    if (!member->nested)
        return add(builder, part);

    /* A base struct's fields are the object's own, and go by their own names. */
    bool is_transparent = !*member->name || part.offset == 0;
    const char *inner = is_transparent ? prefix : arena_printf(arena, "%s.", part.name);
    return inner && add_struct(builder, member->nested, inner, part.offset, ends_object);
}

static bool add_struct(struct builder *builder, const struct c_struct *declaration,
                       const char *prefix, int64_t base, bool ends_object)
{
    if (declaration->is_union && declaration->member_count)
        return add_member(builder, chosen_alternative(declaration), prefix, base, false);
    for (size_t i = 0; i < declaration->member_count; i++) {
        if (!add_member(builder, &declaration->members[i], prefix, base,
                        ends_object && i + 1 == declaration->member_count))
            return false;
    }
    return true;
}

static bool add_prefix(struct builder *builder)
{
    const struct python *python = builder->python;
    const struct type *type = builder->object.type;
    struct prefix prefix = builder->map->prefix;
    int64_t start = -(int64_t)(prefix.preheader + prefix.gc_head);
    if (prefix.gc_head && !add_struct(builder, python->layout->gc_head.shape.declaration, "",
                                      -(int64_t)prefix.gc_head, false))
        return false;
    if (!prefix.preheader)
        return true;

    struct part first = word_part("managed weakref", PART_WEAKLIST, start + PREHEADER_FIRST);
    if (python->features.values == VALUES_OWN_WORD)
        first = (struct part){.name = "managed values",
                              .type = "PyDictValues *",
                              .role = PART_VALUES,
                              .holds = C_POINTER,
                              .offset = first.offset,
                              .size = WORD};
    const char *dict =
        python->features.values == VALUES_TAGGED ? "managed dict or values" : "managed dict";
    return ((first.role == PART_WEAKLIST && !type->has_managed_weaklist) || add(builder, first)) &&
           (!type->has_managed_dict ||
            add(builder, word_part(dict, PART_DICT, start + PREHEADER_DICT)));
}

static bool add_tail(struct builder *builder, struct tail tail)
{
    if (!tail.name)
        return true;
    if (tail.element)
        return add_struct_array(builder, tail.element, tail.name, (int64_t)tail.offset, tail.count);
    struct part part = {.name = tail.name,
                        .holds = C_CHAR,
                        .offset = (int64_t)tail.offset,
                        .size = tail.element_size};
    return add_array(builder, part, tail.count);
}

/* Adds the inline values. The unused words at the end, usually most of them, make one part. */
static bool add_value_words(struct builder *builder, struct part values, uint64_t capacity)
{
    const uint8_t *words =
        read_bytes(builder->python, builder->object.address + values.offset, capacity * WORD);
    uint64_t used = capacity;
    while (words && used && !load_word(words + (used - 1) * WORD))
        used--;
    if (capacity - used < 2)
        return add_array(builder, values, capacity);
    struct part spare = {
        .name = arena_printf(&builder->map->arena, "values[%" PRIu64 "..%" PRIu64 "]", used,
                             capacity - 1),
        .role = PART_SPARE_VALUES,
        .holds = C_STRUCT,
        .offset = values.offset + (int64_t)used * WORD,
        .size = (capacity - used) * WORD,
    };
    return add_array(builder, values, used) && add(builder, spare);
}

static bool add_inline_values(struct builder *builder)
{
    const struct layout *layout = builder->python->layout;
    const struct c_struct *declaration = layout->dict_values.shape.declaration;
    int64_t start = (int64_t)builder->object.type->basicsize;
    struct view view;
    if (!read_view(builder->python, builder->object.address + start, layout->dict_values.shape,
                   &view))
        return false;
    uint64_t capacity = view_get(view, layout->dict_values.capacity);
    for (size_t i = 0; i < declaration->member_count; i++) {
        if (declaration->members[i].offset < layout->dict_values.items.offset &&
            !add_member(builder, &declaration->members[i], "values.", start, false))
            return false;
    }
    struct part values =
        word_part("values", PART_INLINE_VALUE, start + layout->dict_values.items.offset);
    struct part order = {.name = "insertion order",
                         .type = "uint8_t []",
                         .holds = C_STRUCT,
                         .offset = values.offset + (int64_t)capacity * WORD,
                         .size = min_u64(view_get(view, layout->dict_values.size), capacity)};
    return add_value_words(builder, values, capacity) && add(builder, order);
}

static bool add_attribute_words(struct builder *builder)
{
    struct object object = builder->object;
    const struct dict_place *dict = &builder->map->dict;
    int64_t weaklist = object_weaklist_offset(object);
    if ((dict->offset > 0 &&
         !add_if_free(builder, word_part("__dict__", PART_DICT, dict->offset))) ||
        (weaklist > 0 && !add_if_free(builder, word_part("__weakref__", PART_WEAKLIST, weaklist))))
        return false;

    for (const struct type *type = object.type; type; type = type->base) {
        for (size_t i = 0; i < type->member_count; i++) {
            struct c_member c = member_as_c(&type->members[i]);
            struct part part = {.name = c.name,
                                .type = c.type,
                                .holds = c.holds,
                                .offset = c.offset,
                                .size = c.size,
                                .character_width = c.holds == C_CHAR};
            SCOPED_TEXT(string);
            if (type->members[i].code == MEMBER_STRING_IN_PLACE &&
                read_c_string(builder->python, object.address + c.offset, &string))
                part.size += string.length;
            if (!add_if_free(builder, part))
                return false;
        }
    }
    return true;
}

static int by_position(const void *left, const void *right)
{
    const struct part *a = left;
    const struct part *b = right;
    int64_t bit_a = 8 * a->offset + a->bit_shift;
    int64_t bit_b = 8 * b->offset + b->bit_shift;
    return (bit_a > bit_b) - (bit_a < bit_b);
}

/* Adds a gap: as padding where the layout is fully declared, and otherwise as unknown bytes. */
static bool fill_gap(struct builder *builder, int64_t start, int64_t end, int64_t declared_end)
{
    if (start < declared_end && declared_end < end)
        return fill_gap(builder, start, declared_end, declared_end) &&
               fill_gap(builder, declared_end, end, declared_end);
    const struct type *type = builder->object.type;
    struct part gap = {.name = "(padding)",
                       .role = PART_PADDING,
                       .holds = C_STRUCT,
                       .offset = start,
                       .size = (uint64_t)(end - start)};
    while (type->base && !type_is_from_c(builder->python, type))
        type = type->base;
    bool is_all_declared = type->basicsize <= (uint64_t)declared_end && type->kind_id != KIND_PLAIN;
    bool is_past_c_part = (uint64_t)start >= type->basicsize && !type->itemsize;
    if (end <= declared_end || (gap.size < WORD && is_all_declared) || is_past_c_part)
        return add(builder, gap);

    gap.name = "(unknown)";
    gap.role = PART_UNKNOWN;
    int64_t first_word = (int64_t)min_u64(align_up((uint64_t)start, WORD), (uint64_t)end);
    uint64_t words = (uint64_t)(end - first_word) / WORD;
    struct part before = gap;
    struct part after = gap;
    before.size = (uint64_t)(first_word - start);
    after.offset = first_word + (int64_t)words * WORD;
    after.size = (uint64_t)(end - after.offset);
    gap.offset = first_word;
    gap.size = WORD;
    gap.holds = C_POINTER;
    return add(builder, before) && add_array(builder, gap, words) && add(builder, after);
}

static bool fill_gaps(struct builder *builder, const struct c_struct *declaration)
{
    struct object_parts *map = builder->map;
    int64_t covered = -(int64_t)(map->prefix.preheader + map->prefix.gc_head);
    size_t count = map->parts.count;
    vector_sort(&map->parts, by_position);
    for (size_t i = 0; i <= count; i++) {
        int64_t next = i < count ? map->parts.items[i].offset : (int64_t)map->form.size;
        if (next > covered && !fill_gap(builder, covered, next, declaration->size))
            return false;
        if (i < count && part_end(&map->parts.items[i]) > covered)
            covered = part_end(&map->parts.items[i]);
    }
    vector_sort(&map->parts, by_position);
    return true;
}

/* Returns where the struct must end: at the tail, at the inline values, or with the object. */
static uint64_t room_for_struct(struct object object, const struct form *form)
{
    if (form->tail.name)
        return form->tail.offset;
    return object.type->has_inline_values ? object.type->basicsize : form->size;
}

static bool check_room(struct object object, const struct form *form,
                       const struct c_struct *declaration)
{
    uint64_t needed = declaration->size;
    uint64_t room = room_for_struct(object, form);
    if (object.type->itemsize && declaration->member_count) {
        const struct c_member *last = &declaration->members[declaration->member_count - 1];
        if (last->element_size && last->size <= last->element_size)
            needed = last->offset;
    }
    return needed <= room || fail(ERROR_USAGE,
                                  "%s takes %" PRIu64 " bytes, and the object has room for %" PRIu64
                                  "; name a struct that fits",
                                  declaration->name, needed, room);
}

/* Adds only the leading struct of an object whose size is damaged, since it shows that size. */
static bool add_start_only(struct builder *builder)
{
    struct object_parts *map = builder->map;
    const struct c_struct *start = map->form.declaration;
    map->form = (struct form){.size = start->size, .declaration = start};
    map->damage = arena_printf(&map->arena, "%s", error_last()->message);
    return map->damage && add_prefix(builder) && add_struct(builder, start, "", 0, true);
}

bool object_parts_read(struct python *python, struct object object,
                       const struct c_struct *declaration, struct object_parts *map)
{
    const struct layout *layout = python->layout;
    struct builder builder = {.python = python, .object = object, .map = map};
    if (!object_prefix(python, object, &map->prefix))
        return false;
    if (!object_form(python, object, &map->form) ||
        !object_check_size(python, object, map->form.size) ||
        !instance_dict_place(python, object, &map->dict))
        return error_is_damage() && add_start_only(&builder);
    if (object.type->kind_id == KIND_PLAIN && object.type->itemsize)
        map->form.declaration = layout->var_object.shape.declaration;
    if (declaration && !check_room(object, &map->form, declaration))
        return false;
    if (declaration)
        map->form.declaration = declaration;

    return add_prefix(&builder) && add_struct(&builder, map->form.declaration, "", 0, true) &&
           add_tail(&builder, map->form.tail) &&
           (!object.type->has_inline_values || add_inline_values(&builder)) &&
           add_attribute_words(&builder) && fill_gaps(&builder, map->form.declaration);
}

void object_parts_free(struct object_parts *map)
{
    vector_free(&map->parts);
    arena_free(&map->arena);
}
