#include "object/libraries/numpy.h"

#include "object/libraries/numpy_facts.h"

static bool count_items(struct python *python, struct object object, struct ndarray *array)
{
    uint64_t bytes = 0;
    bool is_possible = array->rank <= NDARRAY_MAX_RANK;
    array->extents = read_bytes(python, array->shape, is_possible ? array->rank * WORD : 0);
    if (!array->extents)
        return false;
    array->count = 1;
    for (size_t i = 0; is_possible && i < array->rank; i++)
        is_possible = !__builtin_mul_overflow(array->count, load_word(array->extents + i * WORD),
                                              &array->count);
    return (is_possible && !__builtin_mul_overflow(array->count, array->dtype.item_size, &bytes)) ||
           fail_at(ERROR_CORRUPT, object.address,
                   "the ndarray at " ADDRESS " has an impossible shape", object.address);
}

bool ndarray_open(struct python *python, struct object object, struct ndarray *array)
{
    address_t start = object.address + python->layout->object.shape.size;
    const uint8_t *fields = read_bytes(python, start, NDARRAY_KNOWN_BYTES);
    if (!fields)
        return false;
    *array = (struct ndarray){
        .object = object,
        .fields = start,
        .data = load_word(fields + NDARRAY_DATA),
        .shape = load_word(fields + NDARRAY_SHAPE),
        .strides = load_word(fields + NDARRAY_STRIDES),
        .rank = (uint32_t)load_unsigned(fields + NDARRAY_RANK, sizeof(int32_t)),
        .owns_data = load_unsigned(fields + NDARRAY_FLAGS, sizeof(int32_t)) & NDARRAY_OWNS_DATA,
    };
    return dtype_open(python, load_word(fields + NDARRAY_DTYPE), &array->dtype) &&
           count_items(python, object, array);
}

bool ndarray_read_steps(struct python *python, struct ndarray *array)
{
    array->steps = read_bytes(python, array->strides, (uint64_t)array->rank * WORD);
    return array->steps != NULL;
}

address_t ndarray_middle(const struct ndarray *array)
{
    address_t address = array->data;
    for (size_t i = 0; i < array->rank; i++)
        address += load_word(array->extents + i * WORD) / 2 * load_word(array->steps + i * WORD);
    return address;
}

void ndarray_append_tuple(struct text *out, const struct ndarray *array, const uint8_t *words)
{
    text_append_char(out, '(');
    for (size_t i = 0; i < array->rank; i++)
        text_printf(out, "%s%" PRId64, i ? ", " : "", (int64_t)load_word(words + i * WORD));
    text_append(out, array->rank == 1 ? ",)" : ")");
}
