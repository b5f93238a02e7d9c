/* Lists the threads of every interpreter, with their ids, names and current exceptions. */
#pragma once

#include "base/vector.h"
#include "object/object.h"
#include "target/threads.h"

struct interpreter {
    address_t address;
    int64_t id; /* 0 for the main one */
};

/* An exception that a thread is raising or handling. Each field is 0 where there is none. */
struct thread_exception {
    address_t value; /* before 3.12, one being raised may still be just the argument of `type` */
    address_t type;  /* set only in that case */
    address_t traceback;
};

/* Turns None into 0. If the value is an instance, drops the type and finds the traceback. */
MUST_CHECK bool thread_exception_complete(struct python *python,
                                          struct thread_exception *exception);

/* A thread state. A system thread has one for each interpreter that it has entered. */
struct thread {
    address_t state;
    struct interpreter interpreter;
    uint64_t ident;                     /* threading.get_ident(); 0 until it has started */
    pid_t id;                           /* the system's; 0 if that is not known */
    const struct native_thread *native; /* NULL if the target has no such thread */
    address_t object;                   /* its threading.Thread, or 0 */
    const char *name;                   /* from `threading`, or NULL */
    const char *given_name;             /* the same, even if it must not be shown */
    bool is_attached;                   /* the thread may run Python code now */
    bool holds_gil;
    struct thread_exception raised;  /* the exception that is propagating */
    struct thread_exception handled; /* as sys.exc_info() */
};

/* Both lists are oldest first, so they start with the main interpreter and its main thread. */
struct thread_list {
    VECTOR(struct interpreter) interpreters;
    VECTOR(struct thread) threads;
    const char *damage; /* why some may be missing, or NULL */
};

/* Fills in `list`, which starts zeroed and notes damage. Its strings live as long as `python`. */
MUST_CHECK bool thread_list_make(struct python *python, struct thread_list *list);
void thread_list_free(struct thread_list *list);

/* Returns the state that a system thread runs in or last entered, or NULL if it has none. */
const struct thread *thread_list_find(const struct python *python, const struct thread_list *list,
                                      pid_t id, address_t thread_pointer);

/* Appends the thread's system id, and for a sub-interpreter a dot and the interpreter's id. */
void thread_format(struct text *out, const struct thread *thread);

/* Whether the word is the thread's name or its formatted id, inside or outside a container. */
bool thread_is_called(const struct thread *thread, const char *word);

/* Sets the error for a word that names no thread, and returns false. */
bool thread_fail_not_found(const char *word);

/* Appends a signal's name, such as SIGSEGV. */
void signal_format(struct text *out, int number);
