#include "command/threads/thread_picture.h"

#include "command/session.h"
#include "command/threads/frames.h"
#include "object/class.h"
#include "runtime/evaluators.h"

static bool take_exception(struct album *album, struct thread_exception exception,
                           struct exception_picture *picture)
{
    struct python *python = album->request->python;
    struct class class;
    if ((exception.value && !(picture->value = picture_value(album, exception.value))) ||
        (exception.type && !class_open(python, exception.type, &class)))
        return false;
    picture->is_bare_argument = exception.type != 0;
    if (exception.type || exception.value)
        picture->type = exception.type ? class_name(python, &class) : picture->value->type;
    return !picture->type || frames_take_traceback(album, exception.traceback, &picture->traceback);
}

static bool add_native_frames(struct album *album, const struct native_stack *native, size_t *done,
                              size_t end, frame_pictures *frames)
{
    for (; *done < end && *done < native->count; ++*done) {
        const struct native_frame *frame = &native->frames[*done];
        struct frame_picture picture;
        if (!picture_native_frame(album, frame->pc, frame->call_site, &picture) ||
            !vector_push(frames, picture))
            return false;
    }
    return true;
}

static void native_stack_free(struct native_stack *native)
{
    free(native->frames);
}

/* Each run of Python frames comes just inside the C frame that evaluates it. */
static bool take_frames(struct album *album, const struct thread_list *list,
                        const struct stack *stack, struct thread_picture *picture)
{
    struct request *request = album->request;
    const struct thread *thread = &picture->thread;
    CLEANUP(native_stack_free) struct native_stack native = {0};
    size_t *places = arena_alloc(&album->arena, stack->frames.count + 1, sizeof *places);
    if (!places)
        return false;
    if (request_flag(request, "native")) {
        if (thread->native &&
            (!target_unwind(request->target, thread->native, &native) ||
             !evaluators_find(request->python, list, thread, stack, &native, places)))
            return false;
        picture->unwinding_ended_early = !native.complete;
    }

    size_t done = 0;
    for (size_t level = 0; level < stack->frames.count; level++) {
        struct frame_picture frame;
        if (!add_native_frames(album, &native, &done, places[level], &picture->frames) ||
            !picture_frame(album, &stack->frames.items[level], level, &frame) ||
            !vector_push(&picture->frames, frame))
            return false;
    }
    return add_native_frames(album, &native, &done, native.count, &picture->frames);
}

static bool take_thread(struct album *album, const struct thread_list *list,
                        struct thread_picture *picture)
{
    struct python *python = album->request->python;
    const struct thread *thread = &picture->thread;
    CLEANUP(stack_free) struct stack stack = {0};
    if ((thread->state && !stack_read(python, thread, &stack)) ||
        (!take_frames(album, list, &stack, picture) && !survive_damage(python, &stack.damage)))
        return false;
    picture->damage = stack.damage;
    if (!album->damage)
        album->damage = stack.damage;
    return frames_finish(album, &stack.frames, &picture->frames) &&
           (take_exception(album, thread->raised, &picture->raised) ||
            survive_damage(python, &album->damage)) &&
           (take_exception(album, thread->handled, &picture->handled) ||
            survive_damage(python, &album->damage));
}

/* A core records its signal. Of a live process, only the debugger that caught it knows. */
static struct obhead_position ask_host(const struct request *request)
{
    const struct obhead_host *host = &request->session->host;
    struct obhead_position position = {0};
    char reason[OBHEAD_REASON_SIZE];
    return host->locate && host->locate(host->context, &position, reason)
               ? position
               : (struct obhead_position){0};
}

static int signal_taken(const struct request *request, const struct obhead_position *position,
                        const struct thread *thread)
{
    const struct native_thread *native = thread->native;
    if (native && native->took_fatal_signal)
        return target_describe(request->target)->fatal_signal;
    pid_t id = position->signalled_thread_id;
    return thread->id == id || (native && native->outer_id == id) ? position->fatal_signal : 0;
}

/* Threads that have no thread state are worth showing for their C frames, or for a crash. */
static bool add_other_threads(struct request *request, const struct obhead_position *position,
                              struct thread_list *list, size_t *left_out)
{
    CLEANUP(address_map_free) struct address_map known = {0};
    vector_for_each (thread, &list->threads) {
        if (!address_map_put(&known, (uintptr_t)thread->native, list))
            return false;
    }
    for (size_t i = 0; i < target_thread_count(request->target); i++) {
        const struct native_thread *native = target_thread(request->target, i);
        if (address_map_get(&known, (uintptr_t)native))
            continue;
        struct thread other = {.id = native->id, .native = native};
        if (!signal_taken(request, position, &other) && !request_flag(request, "native"))
            ++*left_out;
        else if (!vector_push(&list->threads, other))
            return false;
    }
    return true;
}

static bool choose_threads(struct request *request, const struct obhead_position *position,
                           const struct thread_list *list, struct thread_pictures *pictures)
{
    const char *wanted = request_option(request, "thread");
    for (int round = 0; round < 2; round++) {
        vector_for_each (thread, &list->threads) {
            bool is_starting = thread->state && !thread->ident;
            struct thread_picture picture = {
                .thread = *thread, .fatal_signal = signal_taken(request, position, thread)};
            if ((picture.fatal_signal != 0) == (round == 0) && !is_starting &&
                (!wanted || thread_is_called(thread, wanted)) &&
                !vector_push(&pictures->threads, picture))
                return false;
        }
    }
    if (wanted)
        pictures->left_out = 0;
    return !wanted || pictures->threads.count || thread_fail_not_found(wanted);
}

bool thread_pictures_take(struct album *album, void *result)
{
    struct thread_pictures *pictures = result;
    struct request *request = album->request;
    CLEANUP(thread_list_free) struct thread_list list = {0};
    struct obhead_position position = ask_host(request);
    if (!thread_list_make(request->python, &list) ||
        !add_other_threads(request, &position, &list, &pictures->left_out) ||
        !choose_threads(request, &position, &list, pictures))
        return false;
    album->damage = list.damage;
    vector_for_each (picture, &pictures->threads) {
        if (!take_thread(album, &list, picture))
            return false;
    }
    return true;
}

void thread_pictures_free(void *result)
{
    struct thread_pictures *pictures = result;
    vector_for_each (picture, &pictures->threads) {
        vector_free(&picture->frames);
        vector_free(&picture->raised.traceback);
        vector_free(&picture->handled.traceback);
    }
    vector_free(&pictures->threads);
    *pictures = (struct thread_pictures){0};
}
