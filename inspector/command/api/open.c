/* The API calls that open a process or a core as a session's own target, and freeze it. */
#include "command/session.h"

static bool choose_files(struct obhead_session *session, const struct obhead_files *files)
{
    return session_choose_file(session, FILE_EXECUTABLE, files->executable) &&
           session_choose_file(session, FILE_SYSROOT, files->sysroot) &&
           session_choose_file(session, FILE_DEBUG, files->debug_file) &&
           session_choose_file(session, FILE_LAYOUT, files->layout);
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

/* The interpreter is read at once, so that a target that is not Python is refused here. */
static bool open_own(struct obhead_session *session, int pid, const char *core,
                     const struct obhead_files *files)
{
    error_watch_memory();
    if (session_has_host(session))
        return session_end_call(
            session, fail(ERROR_USAGE, "this session has a host; create another one without"));
    session_close_own(session);
    session->opened_pid = pid;
    text_append(&session->opened_core, core);
    bool named = pid > 0 || *core ||
                 fail(ERROR_USAGE, "no target was named; give a process id above 0, or a path");
    bool opened = named && text_check(&session->opened_core) &&
                  (!files || choose_files(session, files)) && read_interpreter(session);
    if (!session_end_call(session, opened))
        session_close_own(session);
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
    bool is_read = read_interpreter(session);
    session->is_frozen = is_read && session->opened_pid;
    return session_end_call(session, is_read);
}
