/* A session's own target, where there is no host. */
#include "command/session.h"

static bool keep_files(struct obhead_session *session, const struct obhead_files *files)
{
    const char *paths[FILE_OPTION_COUNT] = {
        [FILE_EXECUTABLE] = files->executable,
        [FILE_SYSROOT] = files->sysroot,
        [FILE_DEBUG] = files->debug_file,
        [FILE_LAYOUT] = files->layout,
    };
    for (size_t i = 0; i < FILE_OPTION_COUNT; i++) {
        if (paths[i])
            text_append(&session->files[i], paths[i]);
        if (!text_check(&session->files[i]))
            return false;
    }
    return true;
}

static void close_opened(struct obhead_session *session)
{
    obhead_session_reset(session);
    session->opened_pid = 0;
    text_free(&session->opened_core);
    for (size_t i = 0; i < FILE_OPTION_COUNT; i++)
        text_free(&session->files[i]);
}

static bool read_interpreter(struct obhead_session *session)
{
    struct request request;
    bool begun = false;
    do
        begun = session_begin_call(session, &request);
    while (session_must_repeat(session));
    return begun;
}

/* It reads the interpreter at once, so that what is no Python is refused here. */
static bool open_own(struct obhead_session *session, int pid, const char *core,
                     const struct obhead_files *files)
{
    error_watch_memory();
    if (session_has_host(session))
        return session_end_call(
            session, fail(ERROR_USAGE, "this session has a host; create another one without"));
    close_opened(session);
    session->opened_pid = pid;
    text_append(&session->opened_core, core);
    bool named = pid > 0 || *core ||
                 fail(ERROR_USAGE, "no target was named; give a process id above 0, or a path");
    bool opened = named && text_check(&session->opened_core) &&
                  (!files || keep_files(session, files)) && read_interpreter(session);
    if (!session_end_call(session, opened))
        close_opened(session);
    return opened;
}

bool obhead_open_process(struct obhead_session *session, int pid, const struct obhead_files *files)
{
    return open_own(session, pid, "", files);
}

bool obhead_open_core(struct obhead_session *session, const char *path,
                      const struct obhead_files *files)
{
    return open_own(session, 0, path, files);
}

bool obhead_session_freeze(struct obhead_session *session)
{
    session->subject.needs = (struct moment_needs){.copy = true, .whole_buffers = true};
    bool stands_still = read_interpreter(session);
    session->is_frozen = stands_still && session->opened_pid;
    return session_end_call(session, stands_still);
}
