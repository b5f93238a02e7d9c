/*
 * Prints a DataFrame's shape and columns, and the shape and values of a Series or an Index. Each
 * keeps them in a manager, which has a list of its axes and a tuple of its blocks.
 */
#include "object/known/known_class.h"
#include "object/libraries/pandas_array.h"
#include "object/text/printer.h"

/* A DataFrame's manager lists the columns first. A Series has only the rows. */
struct table {
    struct object manager;
    uint64_t rank;
    struct object axes[2];
    struct pandas_array labels[2];
};

static bool open_first_item(struct python *python, struct object sequence, struct object *first)
{
    struct known_items items;
    return known_open_items(python, sequence, &items) && known_open_item(python, items, 0, first);
}

static bool is_list_of_axes(struct python *python, struct object object)
{
    struct object first;
    return open_first_item(python, object, &first) && pandas_is_index(python, first);
}

static bool is_tuple_of_blocks(struct python *python, struct object object)
{
    return object.type->kind_id == KIND_TUPLE && !is_list_of_axes(python, object);
}

/* A manager is written in Python for a Series, and mostly in Cython for a DataFrame. */
static bool find_in_manager(struct python *python, const struct table *table, const char *name,
                            bool (*is_wanted)(struct python *python, struct object object),
                            struct object *found)
{
    return known_open_stored(python, table->manager, name, found)
               ? known_expect(is_wanted(python, *found))
               : pandas_find_field(python, table->manager, is_wanted, found);
}

static bool table_open(struct python *python, struct object object, struct table *table)
{
    struct object list;
    struct known_items axes;
    if (!known_open_stored(python, object, "_mgr", &table->manager) ||
        !find_in_manager(python, table, "axes", is_list_of_axes, &list) ||
        !known_open_items(python, list, &axes) ||
        !known_expect(axes.count && axes.count <= COUNT_OF(table->axes)))
        return false;
    table->rank = axes.count;
    for (size_t i = 0; i < table->rank; i++) {
        if (!known_open_item(python, axes, i, &table->axes[i]) ||
            !pandas_array_open(python, table->axes[i], &table->labels[i]))
            return false;
    }
    return true;
}

static void append_shape(struct text *out, const struct table *table)
{
    if (table->rank == 1)
        text_printf(out, "(%" PRIu64 ",)", table->labels[0].length);
    else
        text_printf(out, "(%" PRIu64 ", %" PRIu64 ")", table->labels[1].length,
                    table->labels[0].length);
}

static bool print_start(struct printer *printer, struct object object, const struct table *table)
{
    text_printf(printer->out, "%s(shape=", type_name(printer->python, object.type));
    append_shape(printer->out, table);
    return true;
}

static bool print_element(struct printer *printer, const void *array, const uint64_t *position)
{
    return pandas_array_print_item(printer, array, *position);
}

static bool print_elements(struct printer *printer, const char *name,
                           const struct pandas_array *array)
{
    struct grid grid = {1, &array->length, ndarray_middle(&array->ndarray), print_element, array};
    text_printf(printer->out, ", %s=", name);
    if (array->storage == PANDAS_OPAQUE && array->length)
        return print_opaque(printer, type_name(printer->python, array->object.type),
                            array->object.address);
    return print_grid(printer, &grid);
}

static bool print_data_frame(struct printer *printer, struct object object)
{
    struct table table;
    return table_open(printer->python, object, &table) && known_expect(table.rank == 2) &&
           print_start(printer, object, &table) &&
           print_elements(printer, "columns", &table.labels[0]) && print_text(printer, ")");
}

/* Prints what follows the shape of a Series or an Index. */
static bool print_rest(struct printer *printer, struct object object,
                       const struct pandas_array *values)
{
    struct object name;
    if (known_open_stored(printer->python, object, "_name", &name) &&
        name.address != printer->python->none &&
        !(print_text(printer, ", name=") && print_inner(printer, object, name.address)))
        return false;
    /* An array of pandas' own that holds objects has a dtype of its own too. */
    if (values && values->storage == PANDAS_NUMPY &&
        (values->ndarray.dtype.kind != 'O' || values->object.type->kind_id == KIND_NDARRAY) &&
        !(print_text(printer, ", dtype=") && dtype_print(printer, &values->ndarray.dtype)))
        return false;
    return (!values || print_elements(printer, "values", values)) && print_text(printer, ")");
}

static bool open_series_values(struct python *python, const struct table *table,
                               struct pandas_array *values)
{
    struct object blocks;
    struct object block;
    struct object array;
    return find_in_manager(python, table, "blocks", is_tuple_of_blocks, &blocks) &&
           open_first_item(python, blocks, &block) &&
           pandas_find_field(python, block, pandas_is_array, &array) &&
           pandas_array_open(python, array, values) &&
           known_expect(values->length == table->labels[0].length);
}

static bool print_series(struct printer *printer, struct object object)
{
    struct table table;
    struct pandas_array values;
    if (!table_open(printer->python, object, &table) || !known_expect(table.rank == 1))
        return false;
    bool has_values = open_series_values(printer->python, &table, &values);
    return (has_values || known_class_was_refuted()) && print_start(printer, object, &table) &&
           print_rest(printer, object, has_values ? &values : NULL);
}

static bool print_index(struct printer *printer, struct object object)
{
    struct table table = {.rank = 1};
    return pandas_array_open(printer->python, object, &table.labels[0]) &&
           print_start(printer, object, &table) && print_rest(printer, object, &table.labels[0]);
}

static bool follow_getter(struct path_walk *walk)
{
    SCOPED_TEXT(shape);
    struct table table;
    if (!table_open(walk->python, walk->object, &table))
        return false;
    if (known_take_getter(walk, "index", "pandas."))
        return path_arrive(walk, table.axes[table.rank - 1].address, 0, 0);
    if (table.rank == 2 && known_take_getter(walk, "columns", "pandas."))
        return path_arrive(walk, table.axes[0].address, 0, 0);
    append_shape(&shape, &table);
    return !known_take_getter(walk, "shape", "pandas.") ||
           path_arrive_at_value(walk, "tuple", &shape, 0);
}

const struct known_class data_frame_class = {
    .names = {"pandas.DataFrame", "pandas.core.frame.DataFrame"},
    .print = print_data_frame,
    .prints_subclasses = true,
    .follow = follow_getter,
};

const struct known_class series_class = {
    .names = {"pandas.Series", "pandas.core.series.Series"},
    .print = print_series,
    .prints_subclasses = true,
    .follow = follow_getter,
};

const struct known_class index_class = {
    .names = {"pandas.Index", "pandas.core.indexes.base.Index"},
    .print = print_index,
    .prints_subclasses = true,
};

static bool print_missing(struct printer *printer, struct object object)
{
    return print_text(printer, strcmp(type_short_name(object.type), "NAType") ? "NaT" : "<NA>");
}

const struct known_class missing_class = {
    .names = {"pandas._libs.missing.C_NAType", "pandas._libs.tslibs.nattype._NaT"},
    .print = print_missing,
    .prints_subclasses = true,
};
