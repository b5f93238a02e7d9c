#include "runtime/locals.h"

#include "object/attributes/frame_path.h"
#include "object/frames/variables.h"
#include "object/string.h"

/* The thread and the frame that a path names. A part that was left out is NULL. */
struct wanted {
    const char *thread;
    const char *frame;
    const char *variable;
    size_t variable_start;
};

struct match {
    const struct thread *thread;
    size_t level;
    struct frame frame;
    bool has_variable;
};

void locals_format(struct text *out, const struct thread *thread, size_t level)
{
    text_append_char(out, LOCAL_PATH_MARK);
    thread_format(out, thread);
    text_printf(out, "/%zu:", level);
}

/* Follows a path from the name of one of this frame's variables at `path[start]`. */
static bool follow_from_frame(struct python *python, const struct frame *frame, const char *path,
                              size_t start, struct path_end *end)
{
    SCOPED_TEXT(name);
    text_append_bytes(&name, path + start, identifier_length(path + start));
    size_t rest = start + name.length;
    return text_check(&name) && frame_path_variable(python, frame, text_string(&name), end) &&
           (!path[rest] || path_follow(python, end->value.object, path, rest, end));
}

/* A key may hold any character, so the frame's part ends before the first bracket. */
static bool parse(const char *path, struct arena *arena, struct wanted *wanted)
{
    const char *start = path + 1;
    const char *colon = memrchr(start, ':', strcspn(start, "["));
    const char *slash = colon ? memrchr(start, '/', colon - start) : NULL;
    const char *frame = slash ? slash + 1 : start;
    const char *variable = colon ? colon + 1 : start;
    if (!identifier_length(variable))
        return fail(ERROR_USAGE,
                    "%s names no variable; write @order, @FUNCTION:order or @THREAD/LEVEL:order",
                    path);
    wanted->variable_start = variable - path;
    return (wanted->variable = arena_copy(arena, variable, identifier_length(variable))) &&
           (!slash || (wanted->thread = arena_copy(arena, start, slash - start))) &&
           (!colon || frame == colon || (wanted->frame = arena_copy(arena, frame, colon - frame)));
}

static bool is_wanted_frame(struct python *python, const char *wanted, const struct frame *frame,
                            size_t level, bool *is_wanted)
{
    const struct layout *layout = python->layout;
    *is_wanted = !wanted;
    if (wanted && !wanted[strspn(wanted, "0123456789")]) {
        *is_wanted = strtoull(wanted, NULL, 10) == level;
        return true;
    }
    struct field names[] = {layout->code.name, layout->code.qualname};
    for (size_t i = 0; wanted && i < COUNT_OF(names) && names[i].present && !*is_wanted; i++) {
        address_t name = 0;
        if (!read_field(python, frame->code, names[i], &name) ||
            !string_equals(python, name, wanted, strlen(wanted), is_wanted))
            return false;
    }
    return true;
}

/* Finds the innermost wanted frame that has the variable, or else the innermost one named. */
static bool search_thread(struct python *python, const struct wanted *wanted,
                          const struct thread *thread, struct match *match, const char **damage)
{
    CLEANUP(stack_free) struct stack stack = {0};
    if (!stack_read(python, thread, &stack))
        return false;
    if (stack.damage)
        *damage = stack.damage;
    for (size_t level = 0; level < stack.frames.count && !match->has_variable; level++) {
        const struct frame *frame = &stack.frames.items[level];
        struct variable variable = {0};
        bool is_wanted = false;
        if (!is_wanted_frame(python, wanted->frame, frame, level, &is_wanted) ||
            (is_wanted && !variables_find(python, frame, wanted->variable, &variable)))
            return false;
        if (variable.value || (is_wanted && wanted->frame && !match->thread))
            *match = (struct match){thread, level, *frame, variable.value != 0};
    }
    return true;
}

static bool fail_ambiguous(const char *path, const struct wanted *wanted, const struct match *one,
                           const struct match *other)
{
    SCOPED_TEXT(choices);
    locals_format(&choices, one->thread, one->level);
    text_printf(&choices, "%s or ", wanted->variable);
    locals_format(&choices, other->thread, other->level);
    return fail(ERROR_USAGE, "%s fits more than one thread; name one, as in %s%s", path,
                text_string(&choices), wanted->variable);
}

static bool fail_no_frame(const char *path, const struct wanted *wanted, const char *damage)
{
    if (damage)
        return fail(ERROR_CORRUPT,
                    "%s was not found, and not every frame could be read: %s; `obhead stack` shows "
                    "those that could",
                    path, damage);
    if (wanted->frame)
        return fail(ERROR_NOT_FOUND,
                    "no frame is at level or in function '%s'; `obhead stack` lists the frames",
                    wanted->frame);
    return fail(ERROR_NOT_FOUND,
                "no frame has a variable '%s' in any thread; `obhead stack --locals` lists them, "
                "and `obhead tasks --locals` those of waiting tasks",
                wanted->variable);
}

static bool find_frame(struct python *python, const char *path, const struct wanted *wanted,
                       struct frame *frame)
{
    CLEANUP(thread_list_free) struct thread_list list = {0};
    struct match best = {0};
    bool has_thread = !wanted->thread;
    if (!thread_list_make(python, &list))
        return false;
    vector_for_each (thread, &list.threads) {
        struct match match = {0};
        if (wanted->thread && !thread_is_called(thread, wanted->thread))
            continue;
        has_thread = true;
        if (!search_thread(python, wanted, thread, &match, &list.damage))
            return false;
        if (match.has_variable && best.has_variable)
            return fail_ambiguous(path, wanted, &best, &match);
        if (match.has_variable || !best.thread)
            best = match;
    }
    *frame = best.frame;
    if (!has_thread)
        return thread_fail_not_found(wanted->thread);
    return best.thread || fail_no_frame(path, wanted, list.damage);
}

bool locals_follow_marked_path(struct python *python, const char *path, struct path_end *end)
{
    CLEANUP(arena_free) struct arena arena = {0};
    struct wanted wanted = {0};
    struct frame frame;
    return parse(path, &arena, &wanted) && find_frame(python, path, &wanted, &frame) &&
           follow_from_frame(python, &frame, path, wanted.variable_start, end);
}
