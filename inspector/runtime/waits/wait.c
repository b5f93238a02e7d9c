#include "runtime/waits/wait.h"

const struct wait_words *wait_words_of(enum wait_kind kind)
{
    static const struct wait_words words[] = {
        [WAIT_NONE] = {NULL, "", ""},
        [WAIT_LOCK] = {"lock", "", "held by"},
        [WAIT_CONDITION] = {"condition", "a notification on", "held by"},
        [WAIT_EVENT] = {"event", "", "to be set by"},
        [WAIT_SEMAPHORE] = {"semaphore", "", "held by"},
        [WAIT_BARRIER] = {"barrier", "the other parties at", "held by"},
        [WAIT_QUEUE_GET] = {"queue-get", "an item from", "held by"},
        [WAIT_QUEUE_PUT] = {"queue-put", "room in", "held by"},
        [WAIT_QUEUE_JOIN] = {"queue-join", "the completion of", "held by"},
        [WAIT_THREAD] = {"thread", "the end of", ""},
        [WAIT_TASK] = {"task", "the end of", ""},
        [WAIT_FUTURE] = {"future", "the result of", "to come from"},
        [WAIT_FUTURES] = {"futures", "the futures in", "to come from"},
        [WAIT_WORK] = {"work", "work from", "held by"},
        [WAIT_IMPORT] = {"import", "the import lock", "held by"},
        [WAIT_FILE_BUFFER] = {"file-buffer", "the buffer lock of", "held by"},
        [WAIT_GIL] = {"gil", "the GIL", "held by"},
        [WAIT_SLEEP] = {"sleep", "a timer", ""},
        [WAIT_CHILD] = {"child", "the end of", ""},
        [WAIT_SYSTEM_CALL] = {"system-call", "", "waiting on"},
        [WAIT_POOL] = {"pool", "a place in", "held by"},
        [WAIT_CONNECTION] = {"connection", "a connection from", "held by"},
        [WAIT_IO] = {"io", "input or output", ""},
    };
    return &words[kind];
}
