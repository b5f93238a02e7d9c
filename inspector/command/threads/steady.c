#include "command/threads/steady.h"

#include "command/session.h"

#include <time.h>

enum {
    MOST_ATTEMPTS = 6,
    FIRST_WAIT_NANOSECONDS = 500000, /* it doubles, for a machine too busy to run the target */
};

static bool pause_afresh(struct request *request, unsigned attempt)
{
    request_resume(request);
    subject_forget(request->subject);
    nanosleep(&(struct timespec){.tv_nsec = (long)FIRST_WAIT_NANOSECONDS << attempt}, NULL);
    bool opened = session_open_python(request->session, request->subject);
    request->python = request->subject->python;
    return opened;
}

bool steady_read(struct album *album, struct steady_reader reader)
{
    struct request *request = album->request;
    bool can_move = target_describe(request->target)->kind == TARGET_PROCESS;
    for (unsigned attempt = 1;; attempt++) {
        if (!reader.read(album, reader.result))
            return false;
        if (!album->damage || !can_move || attempt == MOST_ATTEMPTS)
            break;
        reader.discard(reader.result);
        album_free(album);
        *album = album_start(request, album->budget);
        if (!pause_afresh(request, attempt))
            return false;
    }
    request_resume(request);
    if (album->damage)
        report_incomplete(request->report, "%s", album->damage);
    return true;
}
