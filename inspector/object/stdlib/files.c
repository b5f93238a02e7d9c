/* Prints sockets and files, as Modules/socketmodule.c and Modules/_io/ do. */
#include "object/instance.h"
#include "object/known/known_class.h"
#include "object/text/printer.h"

enum {
    MAX_WRAPPERS = 8 /* around a raw file; a text file has two */
};

/* repr() also asks the kernel for the two addresses, which are not in the process's memory. */
static bool print_socket(struct printer *printer, struct object object)
{
    const struct layout *layout = printer->python->layout;
    struct view view;
    if (!known_read_struct(printer->python, object, KIND_SHAPE(socket), &view))
        return false;
    int64_t descriptor = view_signed(view, layout->socket.descriptor);
    return print_format(
        printer, "<%s %sfd=%" PRId64 ", family=%" PRId64 ", type=%" PRId64 ", proto=%" PRId64 ">",
        type_name(printer->python, object.type), descriptor < 0 ? "[closed] " : "", descriptor,
        view_signed(view, layout->socket.family), view_signed(view, layout->socket.type),
        view_signed(view, layout->socket.protocol));
}

const struct known_class socket_class = {
    .names = {"_socket.socket"},
    .print = print_socket,
    .prints_subclasses = true,
};

static const char *mode_of(const struct layout *layout, struct view file)
{
    bool reads = view_get(file, layout->raw_file.is_readable);
    if (view_get(file, layout->raw_file.is_created))
        return reads ? "xb+" : "xb";
    if (view_get(file, layout->raw_file.is_appending))
        return reads ? "ab+" : "ab";
    if (view_get(file, layout->raw_file.has_truncated))
        return reads ? "wb+" : "wb";
    return !reads ? "wb" : view_get(file, layout->raw_file.is_writable) ? "rb+" : "rb";
}

static bool print_raw_file(struct printer *printer, struct object object)
{
    struct python *python = printer->python;
    const struct layout *layout = python->layout;
    struct view view;
    address_t name = 0;
    if (!known_read_struct(python, object, KIND_SHAPE(raw_file), &view) ||
        !instance_find(python, object, "name", &name))
        return false;
    int64_t descriptor = view_signed(view, layout->raw_file.descriptor);
    text_printf(printer->out, "<%s ", type_name(python, object.type));
    if (descriptor < 0)
        return print_text(printer, "[closed]>");
    if (name ? !print_text(printer, "name=") || !print_inner(printer, object, name)
             : !print_format(printer, "fd=%" PRId64, descriptor))
        return false;
    text_printf(printer->out, " mode='%s'", mode_of(layout, view));
    if (python->features.python2)
        return print_text(printer, ">");
    return print_format(printer, " closefd=%s>",
                        view_get(view, layout->raw_file.closes_descriptor) ? "True" : "False");
}

const struct known_class raw_file_class = {.names = {"_io.FileIO"}, .print = print_raw_file};

extern const struct known_class buffered_file_class, text_file_class;

static bool open_wrapped(struct python *python, struct object *file)
{
    struct view view;
    if (known_class_of(python, file->type) == &buffered_file_class)
        return known_open_stored(python, *file, "raw", file);
    return known_read_struct(python, *file, KIND_SHAPE(text_file), &view) &&
           object_open(python, view_get(view, python->layout->text_file.buffer), file);
}

static bool is_wrapper(struct python *python, struct object file)
{
    const struct known_class *known = known_class_of(python, file.type);
    return known == &buffered_file_class || known == &text_file_class;
}

/* A wrapper asks the file within it for the name. Only a raw file is known to store one. */
static bool open_name(struct python *python, struct object file, struct object *name)
{
    for (unsigned depth = 0; depth < MAX_WRAPPERS && is_wrapper(python, file); depth++) {
        if (!known_check_owner(python, file, "name", "_io.") || !open_wrapped(python, &file))
            return false;
    }
    return known_expect(known_class_of(python, file.type) == &raw_file_class) &&
           known_open_stored(python, file, "name", name);
}

static bool follow_name(struct path_walk *walk)
{
    struct object name;
    return !path_take_name(walk, "name") ||
           (open_name(walk->python, walk->object, &name) && path_arrive(walk, name.address, 0, 0));
}

static bool print_type_and_name(struct printer *printer, struct object file)
{
    struct object name;
    return open_name(printer->python, file, &name) &&
           print_format(printer, "<%s name=", type_name(printer->python, file.type)) &&
           print_inner(printer, file, name.address);
}

static bool print_buffered_file(struct printer *printer, struct object object)
{
    return print_type_and_name(printer, object) && print_text(printer, ">");
}

const struct known_class buffered_file_class = {
    .names = {"_io.BufferedReader", "_io.BufferedWriter", "_io.BufferedRandom"},
    .print = print_buffered_file,
    .follow = follow_name,
};

static bool print_text_file(struct printer *printer, struct object object)
{
    struct python *python = printer->python;
    struct object encoding;
    address_t mode = 0;
    return known_open_stored(python, object, "encoding", &encoding) &&
           (python->features.python2 || instance_find(python, object, "mode", &mode)) &&
           print_type_and_name(printer, object) &&
           (!mode || (print_text(printer, " mode=") && print_inner(printer, object, mode))) &&
           print_text(printer, " encoding=") && print_inner(printer, object, encoding.address) &&
           print_text(printer, ">");
}

const struct known_class text_file_class = {
    .names = {"_io.TextIOWrapper"},
    .print = print_text_file,
    .follow = follow_name,
};

static bool print_python2_file(struct printer *printer, struct object object)
{
    struct python *python = printer->python;
    struct view view;
    struct object name;
    struct object mode;
    return known_expect(python->features.python2) &&
           known_read_struct(python, object, KIND_SHAPE(python2_file), &view) &&
           known_open_stored(python, object, "name", &name) &&
           known_open_stored(python, object, "mode", &mode) &&
           print_format(printer, "<%s file ",
                        view_get(view, python->layout->python2_file.stream) ? "open" : "closed") &&
           print_inner(printer, object, name.address) && print_text(printer, ", mode ") &&
           print_inner(printer, object, mode.address) &&
           print_format(printer, " at " ADDRESS ">", object.address);
}

const struct known_class python2_file_class = {.names = {"file"}, .print = print_python2_file};
