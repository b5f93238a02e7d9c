#include "runtime/stacks/details.h"

#include "object/class.h"
#include "object/text/repr.h"

bool stack_snapshot_finish_frames(struct stack_snapshot *snapshot, const frame_list *frames,
                                  stack_frames *described)
{
    if (snapshot->options.folds_recursion)
        stack_frames_fold(described);
    vector_for_each (frame, described) {
        if (snapshot->options.reads_locals && !frame->is_folded && !frame->code->is_native &&
            !frame_reader_add_locals(&snapshot->reader, &frames->items[frame->level], frame))
            return false;
    }
    return true;
}

bool stack_snapshot_read_type(struct stack_snapshot *snapshot, address_t address, const char **type)
{
    struct python *python = snapshot->reader.python;
    struct object object;
    *type = object_open(python, address, &object) ? repr_class_name(python, object) : NULL;
    return *type || survive_damage(python, &snapshot->reader.damage);
}

bool stack_snapshot_read_exception(struct stack_snapshot *snapshot, struct thread_exception source,
                                   struct stack_exception *exception)
{
    struct frame_reader *reader = &snapshot->reader;
    struct class class;
    exception->value = source.value;
    exception->is_bare_argument = source.type != 0;
    if (source.type) {
        if (!class_open(reader->python, source.type, &class))
            return survive_damage(reader->python, &reader->damage);
        exception->type = class_name(reader->python, &class);
    } else if (source.value &&
               !stack_snapshot_read_type(snapshot, source.value, &exception->type)) {
        return false;
    }
    if (exception->type &&
        !frame_reader_describe_traceback(reader, source.traceback, &exception->traceback))
        return survive_damage(reader->python, &reader->damage);
    if (snapshot->options.folds_recursion)
        stack_frames_fold(&exception->traceback);
    return true;
}
