#include "runtime/threads.h"

#include "object/chain.h"
#include "object/dict.h"
#include "object/integer.h"
#include "object/interpreters.h"
#include "object/string.h"
#include "runtime/given_name.h"
#include "runtime/stdlib_values.h"

typedef VECTOR(address_t) link_list;

/* Lists each link once, newest first. After a failure, those read so far remain. */
static bool follow_links(struct python *python, address_t link, struct field next, const char *what,
                         link_list *links)
{
    CLEANUP(address_map_free) struct address_map seen = {0};
    while (link) {
        address_t following = 0;
        if (address_map_get(&seen, link))
            return fail_at(ERROR_CORRUPT, link, "the %s run in a circle at " ADDRESS, what, link);
        if (!read_field(python, link, next, &following) || !address_map_put(&seen, link, links) ||
            !vector_push(links, link))
            return false;
        link = following;
    }
    return true;
}

static bool list_interpreters(struct python *python, struct thread_list *list)
{
    const struct layout *layout = python->layout;
    CLEANUP(vector_free) link_list links = {0};
    address_t first = 0;
    if (!python_first_interpreter(python, &first) ||
        (!follow_links(python, first, layout->interpreter_state.next, "interpreters", &links) &&
         !survive_damage(python, &list->damage)))
        return false;
    for (size_t i = links.count; i--;) {
        uint64_t id = list->interpreters.count;
        if ((layout->interpreter_state.id.present &&
             !read_field(python, links.items[i], layout->interpreter_state.id, &id)) ||
            !vector_push(&list->interpreters, (struct interpreter){links.items[i], (int64_t)id}))
            return false;
    }
    return true;
}

/* Before 3.12 one variable names the thread that has the GIL; later it is 0. */
static bool find_current_thread(struct python *python, address_t *state)
{
    const struct layout *layout = python->layout;
    address_t variable = 0;
    if (python->runtime)
        return read_field(python, python->runtime, layout->runtime.current_thread, state);
    return python_export(python, "_PyThreadState_Current", &variable) &&
           read_word(python, variable, state);
}

bool thread_exception_complete(struct python *python, struct thread_exception *exception)
{
    struct object value;
    if (exception->value == python->none)
        exception->value = 0;
    if (exception->traceback == python->none)
        exception->traceback = 0;
    if (!exception->value)
        return true;
    if (!object_open(python, exception->value, &value))
        return false;
    if (value.type->kind_id != KIND_EXCEPTION ||
        (exception->type && !type_extends(value.type, exception->type)))
        return true;
    exception->type = 0;
    if (!exception->traceback &&
        !read_field(python, value.address, python->layout->exception.traceback,
                    &exception->traceback))
        return false;
    /* Before 3.12, assigning None to __traceback__ stores None and not NULL. */
    if (exception->traceback == python->none)
        exception->traceback = 0;
    return true;
}

/* Each running generator adds a handler, which is empty unless it is in an `except` block. */
static bool find_handled(struct python *python, address_t handler, struct thread_exception *handled)
{
    const struct layout *layout = python->layout;
    struct chain chain = {0};
    while (handler && (!handled->value || handled->value == python->none)) {
        struct view view;
        if (!chain_step(&chain, handler, "exception handlers") ||
            !read_view(python, handler, layout->handler.shape, &view))
            return false;
        handled->value = view_get(view, layout->handler.exception);
        handled->traceback = view_get(view, layout->handler.traceback);
        handler = view_get(view, layout->handler.previous);
    }
    return true;
}

static bool read_exceptions(struct python *python, struct view view, struct thread *thread)
{
    const struct layout *layout = python->layout;
    thread->raised = (struct thread_exception){
        .value = view_get(view, layout->thread_state.raised),
        .type = view_get(view, layout->thread_state.raised_type),
        .traceback = view_get(view, layout->thread_state.raised_traceback),
    };
    thread->handled = (struct thread_exception){
        .value = view_get(view, layout->thread_state.handled),
        .traceback = view_get(view, layout->thread_state.handled_traceback),
    };
    return find_handled(python, view_get(view, layout->thread_state.handlers), &thread->handled) &&
           thread_exception_complete(python, &thread->raised) &&
           thread_exception_complete(python, &thread->handled);
}

/* The id that the state records is the parent's after a fork in some releases. */
static void identify(struct python *python, struct view view, struct thread *thread)
{
    thread->native = target_find_pthread(python->target, thread->ident);
    thread->id = thread->native ? thread->native->id
                                : (pid_t)view_get(view, python->layout->thread_state.system_id);
    for (size_t i = 0; !thread->native && i < target_thread_count(python->target); i++) {
        if (thread->id && target_thread(python->target, i)->id == thread->id)
            thread->native = target_thread(python->target, i);
    }
}

/* Before 3.12 a state has its creator's ident until its own thread starts. */
static bool has_started(const struct layout *layout, struct view view, const struct thread *thread,
                        const struct address_map *by_ident)
{
    address_t evaluation = view_get(view, layout->thread_state.evaluation);
    bool has_frame = layout->thread_state.frame.present
                         ? view_get(view, layout->thread_state.frame) != 0
                         : evaluation - thread->state >= layout->thread_state.shape.size;
    return thread->ident && (has_frame || !address_map_get(by_ident, thread->ident));
}

static bool add_thread(struct python *python, struct thread thread, address_t current,
                       struct address_map *by_ident, struct thread_list *list)
{
    const struct layout *layout = python->layout;
    struct view view;
    if (!read_view(python, thread.state, layout->thread_state.shape, &view))
        return false;
    if (view_get(view, layout->thread_state.interpreter) != thread.interpreter.address)
        return fail_at(ERROR_CORRUPT, thread.state,
                       "no thread state at " ADDRESS ": it names another interpreter",
                       thread.state);
    thread.ident = view_get(view, layout->thread_state.ident);
    thread.is_attached = thread.state == current || view_get(view, layout->thread_state.is_active);
    thread.holds_gil = layout->thread_state.holds_gil.present
                           ? view_get(view, layout->thread_state.holds_gil)
                           : thread.is_attached;
    if (!has_started(layout, view, &thread, by_ident))
        thread.ident = 0;
    if (thread.ident)
        identify(python, view, &thread);

    struct thread *kept = &list->threads.items[list->threads.count++];
    *kept = thread;
    return (!thread.ident || address_map_put(by_ident, thread.ident, kept)) &&
           read_exceptions(python, view, kept);
}

static bool read_name(struct python *python, address_t object, struct thread *thread)
{
    SCOPED_TEXT(name);
    address_t string = 0;
    thread->object = object;
    if (!stdlib_attribute(python, object, python->features.python2 ? "_Thread__name" : "_name",
                          &string))
        return false;
    if (string && !(string_append(python, string, &name) &&
                    (thread->given_name = text_keep(&name, &python->arena))))
        return false;
    thread->name = given_name_to_show(python, string, thread->given_name);
    return true;
}

/* Lib/threading.py maps each ident to its Thread. */
static bool name_threads(struct python *python, address_t interpreter,
                         const struct address_map *by_ident)
{
    address_t active = 0;
    struct dict_cursor cursor;
    struct dict_entry entry;
    if (!stdlib_global(python, interpreter, "threading", "_active", &active))
        return false;
    if (!active || active == python->none)
        return true;
    if (!dict_open(python, active, &cursor))
        return false;
    while (dict_next(&cursor, &entry)) {
        int64_t ident = 0;
        struct thread *thread = integer_read(python, entry.key, &ident)
                                    ? address_map_get(by_ident, (uint64_t)ident)
                                    : NULL;
        if (thread && !read_name(python, entry.value, thread))
            return false;
    }
    return !cursor.failed;
}

static bool add_threads(struct python *python, struct interpreter interpreter, address_t current,
                        struct thread_list *list)
{
    const struct layout *layout = python->layout;
    CLEANUP(vector_free) link_list links = {0};
    CLEANUP(address_map_free) struct address_map by_ident = {0};
    address_t first = 0;
    if (!read_field(python, interpreter.address, layout->interpreter_state.first_thread, &first) ||
        (!follow_links(python, first, layout->thread_state.next, "thread states", &links) &&
         !survive_damage(python, &list->damage)) ||
        !vector_reserve(&list->threads, list->threads.count + links.count))
        return false;
    for (size_t i = links.count; i--;) {
        struct thread thread = {.state = links.items[i], .interpreter = interpreter};
        if (!add_thread(python, thread, current, &by_ident, list) &&
            !survive_damage(python, &list->damage))
            return false;
    }
    return name_threads(python, interpreter.address, &by_ident);
}

bool thread_list_make(struct python *python, struct thread_list *list)
{
    address_t current = 0;
    if ((!list_interpreters(python, list) || !find_current_thread(python, &current)) &&
        !survive_damage(python, &list->damage))
        return false;
    vector_for_each (interpreter, &list->interpreters) {
        if (!add_threads(python, *interpreter, current, list) &&
            !survive_damage(python, &list->damage))
            return false;
    }
    return true;
}

void thread_list_free(struct thread_list *list)
{
    vector_free(&list->interpreters);
    vector_free(&list->threads);
    list->damage = NULL;
}

const struct thread *thread_list_find(const struct python *python, const struct thread_list *list,
                                      pid_t id, address_t thread_pointer)
{
    const struct thread *found = NULL;
    vector_for_each (thread, &list->threads) {
        bool matches =
            thread->id == id || (thread->native && thread->native->outer_id == id) ||
            (!thread->id && target_is_pthread(python->target, thread_pointer, thread->ident));
        if (matches && !(found && found->is_attached))
            found = thread;
    }
    return found;
}

void thread_format(struct text *out, const struct thread *thread)
{
    if (thread->id)
        text_printf(out, "%d", thread->id);
    else
        text_printf(out, ADDRESS, thread->ident);
    if (thread->interpreter.id)
        text_printf(out, ".%" PRId64, thread->interpreter.id);
}

bool thread_is_called(const struct thread *thread, const char *word)
{
    SCOPED_TEXT(inner);
    SCOPED_TEXT(outer);
    struct thread from_outside = *thread;
    if (thread->native)
        from_outside.id = thread->native->outer_id;
    thread_format(&inner, thread);
    thread_format(&outer, &from_outside);
    return text_equals(&inner, word) || text_equals(&outer, word) ||
           (thread->given_name && strcmp(thread->given_name, word) == 0);
}

bool thread_fail_not_found(const char *word)
{
    return fail(ERROR_NOT_FOUND, "no thread has the id or name '%s'; `obhead stack` lists them",
                word);
}

void signal_format(struct text *out, int number)
{
    const char *name = sigabbrev_np(number);
    if (name)
        text_printf(out, "SIG%s", name);
    else
        text_printf(out, "signal %d", number);
}
