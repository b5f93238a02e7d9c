#include "object/instance.h"

static bool place_inline_values(struct python *python, struct object object,
                                struct dict_place *place)
{
    address_t values = object.address + object.type->basicsize;
    uint64_t is_valid = 0;
    if (!read_field(python, values, python->layout->dict_values.is_valid, &is_valid))
        return false;
    if (is_valid) {
        place->kind = OBHEAD_DICT_INLINE;
        place->values = values;
    }
    return true;
}

static bool place_managed(struct python *python, struct object object, struct dict_place *place)
{
    struct prefix prefix = object.type->prefix;
    int64_t start = -(int64_t)(prefix.preheader + prefix.gc_head);
    const uint8_t *preheader = read_bytes(python, object.address + start, PREHEADER_SIZE);
    if (!preheader)
        return false;
    *place = (struct dict_place){
        .kind = OBHEAD_DICT_MANAGED,
        .offset = start + PREHEADER_DICT,
        .location = object.address + start + PREHEADER_DICT,
        .dict = load_word(preheader + PREHEADER_DICT),
    };
    if (python->features.values == VALUES_OWN_WORD) {
        place->values = load_word(preheader + PREHEADER_FIRST);
    } else if (python->features.values == VALUES_TAGGED && (place->dict & VALUES_TAG)) {
        place->values = place->dict + VALUES_TAG;
        place->dict = 0;
    }
    return !object.type->has_inline_values || place_inline_values(python, object, place);
}

static bool place_with_interpreter(struct python *python, struct object object,
                                   struct dict_place *place)
{
    const struct type *type = type_at(python, object.address);
    address_t state = 0;
    if (!type || !type_state_in(python, type, python->interpreter, &state))
        return false;
    if (state)
        place->location = state + python->layout->static_type_state.dict.offset;
    return read_word(python, place->location, &place->dict);
}

bool instance_dict_place(struct python *python, struct object object, struct dict_place *place)
{
    const struct type *type = object.type;
    if (type->has_managed_dict)
        return place_managed(python, object, place);

    *place = (struct dict_place){.kind = OBHEAD_DICT_OFFSET, .offset = type->dictoffset};
    /* Python 2's classic objects have dicts that their types do not mention. */
    if (type->kind_id == KIND_CLASSIC_INSTANCE)
        place->offset = python->layout->classic_instance.dict.offset;
    else if (type->kind_id == KIND_CLASSIC_CLASS)
        place->offset = python->layout->classic_class.dict.offset;

    if (!place->offset) {
        place->kind = OBHEAD_DICT_NONE;
        return true;
    }
    if (place->offset < 0) {
        struct form form;
        if (!object_form(python, object, &form))
            return false;
        place->kind = OBHEAD_DICT_NEGATIVE_OFFSET;
        place->offset +=
            (int64_t)align_up(type->basicsize + form.item_count * type->itemsize, WORD);
    }
    place->location = object.address + place->offset;
    return read_word(python, place->location, &place->dict) &&
           (place->dict || type->kind_id != KIND_TYPE ||
            place_with_interpreter(python, object, place));
}

bool instance_shared_keys(struct python *python, const struct type *type, address_t *keys)
{
    *keys = 0;
    return !(type->flags & TYPE_FLAG_HEAP) ||
           read_field(python, type->address, python->layout->heap_type.shared_keys, keys);
}

bool instance_open_entries(struct python *python, struct object object,
                           const struct dict_place *place, struct dict_cursor *cursor)
{
    if (place->dict)
        return dict_open(python, place->dict, cursor);
    *cursor = (struct dict_cursor){.python = python};
    address_t keys = 0;
    return !place->values || (instance_shared_keys(python, object.type, &keys) &&
                              dict_open_values(python, keys, place->values, cursor));
}

bool instance_find(struct python *python, struct object object, const char *name, address_t *value)
{
    struct dict_place place;
    struct dict_cursor cursor;
    struct dict_entry entry = {0};
    bool searched = instance_dict_place(python, object, &place) &&
                    instance_open_entries(python, object, &place, &cursor) &&
                    dict_find_rest(&cursor, name, &entry);
    *value = entry.value;
    return searched;
}

bool instance_open_shared_keys(struct python *python, const struct type *type,
                               struct dict_cursor *cursor)
{
    address_t keys = 0;
    *cursor = (struct dict_cursor){.python = python};
    return instance_shared_keys(python, type, &keys) &&
           (!keys || dict_open_keys(python, keys, cursor));
}
