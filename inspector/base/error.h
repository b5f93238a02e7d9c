/*
 * A function that can fail returns false or NULL, and leaves the reason with the calling thread,
 * as the C library does with errno. So steps chain with &&, and failing needs no memory.
 */
#pragma once

#include "base/basics.h"

enum error_code {
    ERROR_NONE,
    ERROR_USAGE,       /* the question is malformed */
    ERROR_NOT_FOUND,   /* no such file, process, symbol, object or attribute */
    ERROR_UNSUPPORTED, /* well formed, but not something that obhead can read */
    ERROR_MISSING,     /* target memory that was not saved or is not mapped */
    ERROR_CORRUPT,     /* bytes that cannot be what they should be */
    ERROR_SYSTEM,      /* the system refused */
    ERROR_NO_MEMORY,
    ERROR_CANCELLED,
};

struct error {
    enum error_code code;
    address_t address;   /* where in the target, or 0 */
    size_t cause_length; /* the cause is this much of the message */
    size_t remedy_start; /* where in the message the remedy starts; 0 if there is none */
    char message[2048];  /* the cause, then any remedy; not yet escaped */
};

/* Returns the calling thread's last failure. */
const struct error *error_last(void);

/*
 * The format is the cause, and then optionally "; " and the remedy. An argument never starts a
 * remedy, whatever it contains. To give an inner failure its context, end the message with
 * error_last()->message: the new error then keeps that failure's remedy.
 */
void error_set(enum error_code code, address_t address, const char *format, ...) PRINTF_LIKE(3, 4);

/* Makes a saved copy of an error, which may be another thread's, the last error again. */
void error_restore(const struct error *saved);

/* Whether the target's memory caused the last failure, so that the rest of an answer is valid. */
bool error_is_damage(void);

/*
 * Much code treats any failure as a "no", as in "is this an object?", so an allocation failure
 * could make an answer wrong. error_check_memory() fails if an allocation has failed on any thread
 * since this thread called error_watch_memory().
 */
void error_watch_memory(void);
MUST_CHECK bool error_check_memory(void);

/* As calloc() for one object, but sets the error when it fails. */
void *allocate_zeroed(size_t size);

/* These evaluate to false, for `return fail(...)`. They are macros so that the compiler knows. */
#define fail(code, ...) (error_set(code, 0, __VA_ARGS__), false)
#define fail_at(code, address, ...) (error_set(code, address, __VA_ARGS__), false)
#define fail_again(saved) (error_restore(saved), false)
#define fail_no_memory() fail(ERROR_NO_MEMORY, "out of memory; free some or ask for less")
