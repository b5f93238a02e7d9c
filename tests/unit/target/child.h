/* A forked copy of the test, in which everything has the address that it has here. */
#pragma once

#include "unit.h"

#include "target/files.h"
#include "target/process/pause.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#define PAGE ((size_t)getpagesize())

/* Fails with the library's own message. */
#define assert_works(call) assert_string_equal((call) ? "" : error_last()->message, "")

static inline address_t address_of(const volatile void *pointer)
{
    return (uintptr_t)pointer;
}

static inline void *map_pages(size_t count, int sharing)
{
    void *pages = mmap(NULL, count * PAGE, PROT_READ | PROT_WRITE, sharing | MAP_ANONYMOUS, -1, 0);
    assert_ptr_not_equal(pages, MAP_FAILED);
    return pages;
}

static inline __attribute__((noreturn)) void sleep_for_ever(void)
{
    for (;;)
        pause();
}

/* Returns once `prepare`, which may be NULL, has. The child then runs `live`, or sleeps. */
static inline pid_t child_start(void (*prepare)(void), void (*live)(void))
{
    int ready[2];
    assert_int_equal(pipe(ready), 0);
    pid_t child = fork();
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        if (prepare)
            prepare();
        if (write(ready[1], "", 1) == 1 && live)
            live();
        sleep_for_ever();
    }
    char byte = 0;
    close(ready[1]);
    assert_int_equal(read(ready[0], &byte, 1), 1);
    close(ready[0]);
    return child;
}

static inline void child_end(pid_t child)
{
    kill(child, SIGKILL);
    waitpid(child, NULL, 0);
}

/* Waits a few seconds at most for the thread's status to hold this text. */
static inline void assert_status_comes_to(pid_t thread, const char *wanted)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/status", thread);
    bool found = false;
    for (int tries = 0; !found && tries < 10000; tries++) {
        SCOPED_TEXT(status);
        found = file_read(path, &status) && strstr(text_string(&status), wanted);
        if (!found)
            usleep(1000);
    }
    assert_string_equal(found ? wanted : "something else", wanted);
}

static inline struct target *open_child(pid_t child)
{
    struct target *target = target_open_process(child, NULL);
    assert_works(target);
    return target;
}

/* With no limit on its length. */
static inline bool pause_child(struct target *target)
{
    return pause_begin(target, (struct pause_options){0});
}

static inline uint64_t word_at(struct target *target, const volatile void *pointer)
{
    uint64_t word = 0;
    assert_works(target_read(target, address_of(pointer), &word, sizeof word));
    return word;
}

static inline void assert_missing(struct target *target, address_t address, uint64_t size,
                                  const char *reason)
{
    struct window window;
    assert_false(target_window(target, address, size, &window));
    assert_int_equal(error_last()->code, ERROR_MISSING);
    assert_string_equal(strstr(error_last()->message, reason) ? reason : error_last()->message,
                        reason);
}
