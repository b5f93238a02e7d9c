/* Worker threads that are safe to start inside a host program such as GDB. */
#pragma once

#include "base/error.h"

#include <pthread.h>

/* The thread blocks every signal, because a debugger expects them all on its main thread. */
MUST_CHECK bool worker_start(pthread_t *thread, void *(*work)(void *context), void *context);
