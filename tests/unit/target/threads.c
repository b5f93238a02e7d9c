/* Pausing processes in awkward states, and unwinding their threads. */
#include "child.h"

#include "target/modules/module.h"
#include "target/threads.h"

#include <pthread.h>
#include <sched.h>
#include <sys/syscall.h>

static struct {
    volatile uint64_t count;
    volatile pid_t id;
    volatile pthread_t pthread;
    volatile address_t local;
} * worker;

static int share(void **state)
{
    (void)state;
    worker = map_pages(1, MAP_SHARED);
    return 0;
}

static __attribute__((noinline)) void *work(void *unused)
{
    worker->local = address_of(__builtin_frame_address(0));
    worker->pthread = pthread_self();
    worker->id = gettid();
    while (worker->id)
        worker->count++;
    return unused;
}

static void start_worker(void)
{
    pthread_t thread;
    worker->id = 0;
    pthread_create(&thread, NULL, work, NULL);
    while (!worker->id)
        sched_yield();
}

static void assert_pauses_the_worker(struct target *target, size_t thread_count)
{
    assert_works(pause_child(target));
    assert_int_equal(target_thread_count(target), thread_count);
    uint64_t count = worker->count;
    usleep(5000);
    assert_int_equal(worker->count, count);
    assert_int_equal(word_at(target, &worker->count), count);
    pause_end(target);
    for (int tries = 0; worker->count == count && tries < 10000; tries++)
        usleep(1000);
    assert_true(worker->count > count);
}

TEST(pauses_again_and_again)
{
    pid_t child = child_start(start_worker, NULL);
    struct target *target = open_child(child);
    for (int round = 0; round < 10; round++)
        assert_pauses_the_worker(target, 2);
    target_destroy(target);
    child_end(child);
}

TEST(stopped_process_stays_stopped)
{
    pid_t child = child_start(start_worker, NULL);
    kill(child, SIGSTOP);
    assert_status_comes_to(worker->id, "T (stopped)");
    uint64_t count = worker->count;
    struct target *target = open_child(child);
    assert_works(pause_child(target));
    target_destroy(target);
    assert_status_comes_to(worker->id, "T (stopped)");
    assert_int_equal(worker->count, count);
    child_end(child);
}

static void exit_alone(void)
{
    syscall(SYS_exit, 0);
}

TEST(leader_that_has_exited)
{
    pid_t child = child_start(start_worker, exit_alone);
    assert_status_comes_to(child, "Z (zombie)");
    struct target *target = open_child(child);
    assert_pauses_the_worker(target, 1);
    target_destroy(target);
    child_end(child);
}

/* Until its child ends, the caller of CLONE_VFORK sleeps as it would on a dead disk. */
static void sleep_uninterruptibly(void)
{
    if (syscall(SYS_clone, CLONE_VFORK | SIGCHLD, 0, 0, 0, 0) == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        sleep_for_ever();
    }
}

TEST(thread_in_uninterruptible_sleep)
{
    pid_t child = child_start(start_worker, sleep_uninterruptibly);
    assert_status_comes_to(child, "D (disk sleep)");
    struct target *target = open_child(child);
    assert_pauses_the_worker(target, 2);
    assert_false(target_thread(target, 0)->has_registers);
    struct symbol symbol;
    assert_works(target_symbol_at(target, target_thread(target, 0)->pc, &symbol));
    assert_string_equal(symbol.name, "syscall");
    assert_status_comes_to(child, "TracerPid:\t0\n");
    target_destroy(target);
    child_end(child);
}

static void *do_nothing(void *unused)
{
    return unused;
}

static void churn_threads(void)
{
    for (pthread_t thread; pthread_create(&thread, NULL, do_nothing, NULL) == 0;)
        pthread_join(thread, NULL);
}

TEST(threads_that_come_and_go)
{
    pid_t child = child_start(NULL, churn_threads);
    struct target *target = open_child(child);
    for (int round = 0; round < 200; round++) {
        assert_works(pause_child(target));
        for (size_t index = 0; index < target_thread_count(target); index++)
            assert_int_not_equal(target_thread(target, index)->sp, 0);
        pause_end(target);
    }
    target_destroy(target);
    child_end(child);
}

static void *wait_for_ever(void *unused)
{
    (void)unused;
    sleep_for_ever();
}

static void *run_this_program(void *unused)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    execl("/proc/self/exe", "threads", "again", NULL);
    return unused;
}

static void exec_from_a_thread(void)
{
    pthread_t thread;
    for (int count = 0; count < 30; count++)
        pthread_create(&thread, NULL, wait_for_ever, NULL);
    pthread_create(&thread, NULL, run_this_program, NULL);
    sleep_for_ever();
}

/* Any one pause may fail, but none may hang. */
TEST(process_that_calls_exec)
{
    pid_t child = child_start(NULL, exec_from_a_thread);
    alarm(60);
    for (int tried = 0; tried < 150;) {
        struct target *target = target_open_process(child, NULL);
        tried += target != NULL;
        if (target && !pause_child(target))
            assert_string_equal(error_last()->code == ERROR_NOT_FOUND ? "" : error_last()->message,
                                "");
        target_destroy(target);
    }
    alarm(0);
    assert_int_equal(waitpid(child, NULL, WNOHANG), 0);
    child_end(child);
}

static const struct native_frame *frame_of(struct target *target, const struct native_stack *stack,
                                           const char *function)
{
    for (size_t index = 0; index + 1 < stack->count; index++) {
        struct symbol symbol;
        if (target_symbol_at(target, stack->frames[index].call_site, &symbol) && symbol.name &&
            strcmp(symbol.name, function) == 0)
            return &stack->frames[index];
    }
    assert_string_equal("no frame of", function);
    return stack->frames;
}

TEST(finds_and_unwinds_a_pthread)
{
    pid_t child = child_start(start_worker, NULL);
    while (worker->count < 1000)
        sched_yield();
    struct target *target = open_child(child);
    assert_works(pause_child(target));
    assert_null(target_find_pthread(target, address_of(worker)));
    assert_int_equal(target_find_pthread(target, pthread_self())->id, child);
    const struct native_thread *thread = target_find_pthread(target, worker->pthread);
    assert_int_equal(thread->id, worker->id);

    struct native_stack stack;
    assert_works(target_unwind(target, thread, &stack));
    assert_true(stack.complete);
    const struct native_frame *frame = frame_of(target, &stack, "work");
    assert_in_range(worker->local, frame[0].sp, frame[1].sp);
    struct call_place place;
    assert_works(target_call_place(target, frame->call_site, &place));
    assert_string_equal(basename(place.line.file), "threads.c");

    address_t address = 0;
    assert_works(module_find_symbol(target_module(target, 0), "do_nothing", &address));
    assert_int_equal(address, (uintptr_t)do_nothing);
    free(stack.frames);
    target_destroy(target);
    child_end(child);
}

static void stop_at_fault(int signal)
{
    (void)signal;
    worker->id = getpid();
    sleep_for_ever();
}

static __attribute__((noinline)) void fault(void)
{
    signal(SIGSEGV, stop_at_fault);
    *(volatile char *)mmap(NULL, PAGE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) = 1;
}

TEST(unwinds_through_a_signal_handler)
{
    worker->id = 0;
    pid_t child = child_start(NULL, fault);
    while (!worker->id)
        sched_yield();
    struct target *target = open_child(child);
    struct native_stack stack = {0};
    assert_works(pause_child(target) && target_unwind(target, target_thread(target, 0), &stack));
    assert_true(stack.complete);
    assert_true(frame_of(target, &stack, "stop_at_fault") < frame_of(target, &stack, "fault"));
    free(stack.frames);
    target_destroy(target);
    child_end(child);
}

int main(int argument_count, char **arguments)
{
    if (argument_count > 1 && strcmp(arguments[1], "again") == 0)
        exec_from_a_thread();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pauses_again_and_again),
        cmocka_unit_test(stopped_process_stays_stopped),
        cmocka_unit_test(leader_that_has_exited),
        cmocka_unit_test(thread_in_uninterruptible_sleep),
        cmocka_unit_test(threads_that_come_and_go),
        cmocka_unit_test(process_that_calls_exec),
        cmocka_unit_test(finds_and_unwinds_a_pthread),
        cmocka_unit_test(unwinds_through_a_signal_handler),
    };
    return cmocka_run_group_tests(tests, share, NULL);
}
