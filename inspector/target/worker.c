/* Starts a worker thread with all signals blocked. */
#include "target/worker.h"

#include <signal.h>
#include <string.h>

bool worker_start(pthread_t *thread, void *(*work)(void *context), void *context)
{
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int error_number = pthread_create(thread, NULL, work, context);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return error_number == 0 ||
           fail(ERROR_SYSTEM, "cannot start a thread: %s; raise the limits on processes and memory",
                strerror(error_number));
}
