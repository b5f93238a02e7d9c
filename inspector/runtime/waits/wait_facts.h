/* Facts of locks that DWARF does not record, or that belong to glibc, with the files for them. */
#pragma once

#include "object/facts.h"

/* Python/parking_lot.c: a thread parks on a semaphore in its own stack, in a `wait_entry`. */
#define PARKING_SINCE PYTHON_VERSION(3, 13)
enum {
    PARKED_KEY_BEFORE_SEMAPHORE = 8
};

/* Modules/_io/bufferedio.c, and _import_state in pycore_import.h: the holder's ident comes next. */
enum {
    OWNER_AFTER_LOCK = 8
};

/* Modules/_threadmodule.c: a ThreadHandle has the thread's ident before the event of its end. */
enum {
    HANDLE_IDENT_REACH = 48
};

/* Python/import.c: these variables then moved into the interpreter, close behind its modules. */
#define IMPORT_LOCK_MOVED_IN PYTHON_VERSION(3, 12)
#define IMPORT_LOCK_SYMBOL "import_lock"
#define IMPORT_LOCK_HOLDER_SYMBOL "import_lock_thread"

/* PEP 684. */
#define OWN_GILS_SINCE PYTHON_VERSION(3, 12)

/* Python/ceval.c of Python 2. */
#define PYTHON2_GIL_SYMBOL "interpreter_lock"

/* glibc's struct __pthread_mutex_s, in bits/struct_mutex.h, and its lll_lock(). */
enum {
    MUTEX_IS_CONTENDED = 2,
    MUTEX_OWNER_OFFSET = 8,
    MUTEX_USERS_OFFSET = 12,
};
