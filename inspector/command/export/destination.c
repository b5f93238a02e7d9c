#include "command/export/destination.h"

#include "layout/input.h"

#include <sys/stat.h>

static bool is_same_file(const char *one, const char *other)
{
    struct stat first;
    struct stat second;
    return stat(one, &first) == 0 && stat(other, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

bool destination_create(struct request *request, struct export_file *file)
{
    return destination_create_at(request, request_option(request, "output"), file);
}

bool destination_create_at(struct request *request, const char *path, struct export_file *file)
{
    if (layout_input_is_binary(path) || is_same_file(path, target_describe(request->target)->name))
        return fail(ERROR_USAGE,
                    "%s is a core or a binary, which this would replace; name a new file", path);
    return export_file_create(file, path);
}

bool destination_publish(struct request *request, struct export_file *file)
{
    if (!export_file_publish(file))
        return false;
    report_string(request->report, "file", file->output.path);
    report_bytes(request->report, "file_bytes", (int64_t)file->size);
    return true;
}
