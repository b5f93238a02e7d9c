#include "object/libraries/numpy_path.h"

#include "object/attributes/literal.h"
#include "object/class.h"
#include "object/libraries/numpy_facts.h"
#include "object/libraries/numpy_items.h"
#include "object/text/printer.h"

/* A subclass, such as a masked array, may give the name another meaning. */
static bool is_inherited(struct path_walk *walk, const char *name, bool *inherited)
{
    struct object as_base = {walk->object.address, walk->object.type->kind_type};
    struct special own;
    struct special base;
    if (!class_find_special(walk->python, walk->object, name, &own) ||
        !class_find_special(walk->python, as_base, name, &base))
        return false;
    *inherited = base.owner && own.method.address == base.method.address;
    return true;
}

static bool take_attribute(struct path_walk *walk, const struct ndarray *array)
{
    const struct {
        const char *name;
        uint64_t number;
        const uint8_t *tuple;
    } getters[] = {
        {"shape", 0, array->extents},
        {"strides", 0, array->steps},
        {"ndim", array->rank, NULL},
        {"size", array->count, NULL},
        {"itemsize", array->dtype.item_size, NULL},
        {"nbytes", array->count * array->dtype.item_size, NULL},
    };
    for (size_t i = 0; i < COUNT_OF(getters); i++) {
        bool has_getter = false;
        bool has_usual_rules = false;
        struct path_walk ahead = *walk;
        if (!path_take_name(&ahead, getters[i].name))
            continue;
        if (!is_inherited(walk, getters[i].name, &has_getter) ||
            !is_inherited(walk, "__getattribute__", &has_usual_rules))
            return false;
        if (!has_getter || !has_usual_rules)
            break;
        SCOPED_TEXT(repr);
        if (getters[i].tuple)
            ndarray_append_tuple(&repr, array, getters[i].tuple);
        else
            text_printf(&repr, "%" PRIu64, getters[i].number);
        walk->next = ahead.next;
        return path_arrive_at_value(walk, getters[i].tuple ? "tuple" : "int", &repr, 0);
    }
    return true;
}

static bool fail_makes_array(const struct path_walk *walk, const struct ndarray *array)
{
    return fail(ERROR_NOT_FOUND,
                "numpy would make a new array of that part of %.*s; give one integer for each of "
                "its dimensions, of which it has %" PRIu32,
                walk->done, walk->path, array->rank);
}

static bool apply_index(const struct path_walk *walk, const struct ndarray *array,
                        const struct literal *index, uint32_t dimension, uint64_t *position)
{
    if (dimension == array->rank || index->kind != LITERAL_INTEGER)
        return fail_makes_array(walk, array);
    uint64_t extent = load_word(array->extents + (size_t)dimension * WORD);
    int64_t wanted = strtoll(index->text, NULL, 10); /* an overflow ends up out of range */
    position[dimension] = wanted < 0 ? extent + (uint64_t)wanted : (uint64_t)wanted;
    return position[dimension] < extent ||
           fail(ERROR_NOT_FOUND,
                "%.*s has no index %s in dimension %" PRIu32
                "; give one within its length of %" PRIu64,
                walk->done, walk->path, index->text, dimension, extent);
}

/* Reads an index for each dimension. The forms [1, 2] and [1][2] are equivalent. */
static bool take_indices(struct path_walk *walk, const struct ndarray *array, uint64_t *position)
{
    CLEANUP(arena_free) struct arena arena = {0};
    uint32_t dimension = 0;
    do {
        struct literal key;
        if (*walk->next != '[')
            return fail_makes_array(walk, array);
        ++walk->next;
        if (!literal_parse_list(&walk->next, ']', &arena, &key))
            return error_last()->code == ERROR_USAGE && fail_makes_array(walk, array);
        bool is_tuple = key.kind == LITERAL_TUPLE;
        for (size_t i = 0; i < (is_tuple ? key.length : 1); i++) {
            if (!apply_index(walk, array, is_tuple ? &key.items[i] : &key, dimension++, position))
                return false;
        }
    } while (dimension < array->rank);
    return true;
}

static bool take_item(struct path_walk *walk, const struct ndarray *array)
{
    struct python *python = walk->python;
    const struct dtype *dtype = &array->dtype;
    uint64_t position[NDARRAY_MAX_RANK] = {0};
    bool has_usual_items = false;
    if (!is_inherited(walk, "__getitem__", &has_usual_items))
        return false;
    if (!has_usual_items)
        return true;
    if (!take_indices(walk, array, position))
        return false;
    address_t location = ndarray_locate(array, position);
    address_t object = 0;
    if (dtype->kind == 'O')
        return read_word(python, location, &object) &&
               path_arrive(walk, object, location, walk->object.address);
    if (!numpy_has_text(dtype) || dtype->kind == 'V')
        return fail(ERROR_NOT_FOUND,
                    "%.*s is made only when Python asks for it, from the %" PRIu64
                    " bytes at " ADDRESS
                    "; a path reaches only objects, numbers, strings and times",
                    (int)(walk->next - walk->path), walk->path, dtype->item_size, location);
    CLEANUP(repr_free) struct repr repr = {0};
    struct printer printer = {
        .python = python, .repr = &repr, .out = &repr.text, .budget = REPR_FULL};
    const struct type *scalar = dtype_scalar_type(python, dtype);
    return scalar && ndarray_print_item(&printer, array, position) &&
           path_arrive_at_value(walk, type_name(python, scalar), &repr.text, location);
}

bool array_path_follow(struct path_walk *walk)
{
    struct ndarray array;
    return ndarray_open(walk->python, walk->object, &array) &&
           ndarray_read_steps(walk->python, &array) &&
           (*walk->next == '[' ? take_item(walk, &array) : take_attribute(walk, &array));
}
