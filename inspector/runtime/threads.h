/* The threads of every interpreter: who each is, and which exceptions it has in hand. */
#pragma once

#include "base/vector.h"
#include "object/object.h"
#include "target/threads.h"

struct interpreter {
    address_t address;
    int64_t id; /* 0 for the main one */
};

/* Each is 0 where there is none. */
struct thread_exception {
    address_t value; /* before 3.12, one being raised may still be just the argument of `type` */
    address_t type;  /* only then */
    address_t traceback;
};

/* Turns None into 0. If the value is an instance, drops the type and finds the traceback. */
MUST_CHECK bool thread_exception_complete(struct python *python,
                                          struct thread_exception *exception);

/* A system thread has one of these for each interpreter that it has entered. */
struct thread {
    address_t state;
    struct interpreter interpreter;
    uint64_t ident;                     /* threading.get_ident(); 0 until it has started */
    pid_t id;                           /* the system's; 0 if that is not known */
    const struct native_thread *native; /* NULL if the target has no such thread */
    const char *name;                   /* from `threading`, or NULL */
    bool is_attached;                   /* it may run Python code now */
    bool holds_gil;
    struct thread_exception raised;  /* on its way up */
    struct thread_exception handled; /* as sys.exc_info() */
};

/* Both are oldest first, so the main interpreter and its main thread lead. */
struct thread_list {
    VECTOR(struct interpreter) interpreters;
    VECTOR(struct thread) threads;
    const char *damage; /* why some may be missing, or NULL */
};

/* `list` starts zeroed. Its strings live as long as `python` does. Damage is no failure. */
MUST_CHECK bool thread_list_make(struct python *python, struct thread_list *list);
void thread_list_free(struct thread_list *list);

/* The state that this system thread runs in, or last entered; NULL if it has none. */
const struct thread *thread_list_find(const struct python *python, const struct thread_list *list,
                                      pid_t id, address_t thread_pointer);

/* Appends its system id, and for a sub-interpreter a dot and that one's id. */
void thread_format(struct text *out, const struct thread *thread);

/* Whether the word is that spelling, its name, or its id as seen from outside a container. */
bool thread_is_called(const struct thread *thread, const char *word);

/* Sets the error for a word that no thread is called, and is false. */
bool thread_fail_not_found(const char *word);

/* Appends its name, such as SIGSEGV. */
void signal_format(struct text *out, int number);
