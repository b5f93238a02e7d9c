/* Writes a command's output and progress line to the terminal, and handles Ctrl-C. */
#include "cli/terminal.h"

#include "base/clock.h"
#include "report/wrap.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define WIPE_LINE "\r\033[K"

enum {
    FIRST_PROGRESS_MICROSECONDS = 500000,
    PROGRESS_MICROSECONDS = 100000,
};

static volatile sig_atomic_t ending_signal;

static void note_signal(int number)
{
    ending_signal = number;
}

/* The first signal lets the command remove unfinished files. A second signal ends the program. */
static void catch_signal(int number)
{
    struct sigaction action;
    if (sigaction(number, NULL, &action) || action.sa_handler == SIG_IGN)
        return;
    action = (struct sigaction){.sa_handler = note_signal, .sa_flags = (int)SA_RESETHAND};
    sigaction(number, &action, NULL);
}

/* After Ctrl-S a write would block, and the target would stay paused until it returns. */
static bool can_show_progress(void)
{
    struct pollfd error = {.fd = STDERR_FILENO, .events = POLLOUT};
    return tcgetpgrp(STDERR_FILENO) == getpgrp() && poll(&error, 1, 0) == 1;
}

static bool show_progress(void *context, const char *stage, uint64_t done, uint64_t total)
{
    struct terminal *terminal = context;
    if (terminal->wants_progress && monotonic_microseconds() >= terminal->next_progress &&
        can_show_progress()) {
        if (total)
            dprintf(STDERR_FILENO, WIPE_LINE "%s: %.0f%%", stage,
                    100.0 * (double)done / (double)total);
        else
            dprintf(STDERR_FILENO, WIPE_LINE "%s: %" PRIu64, stage, done);
        terminal->shows_progress = true;
        terminal->next_progress = monotonic_microseconds() + PROGRESS_MICROSECONDS;
    }
    return !ending_signal;
}

static void wipe_progress(struct terminal *terminal)
{
    if (terminal->shows_progress)
        dprintf(STDERR_FILENO, WIPE_LINE);
    terminal->shows_progress = false;
}

static bool write_all(void *context, const char *bytes, size_t length)
{
    struct terminal *terminal = context;
    /* From here on the answer itself shows progress, perhaps through a pager. */
    wipe_progress(terminal);
    terminal->wants_progress = false;
    while (length && (!ending_signal || terminal->outlives_signal)) {
        ssize_t written = write(STDOUT_FILENO, bytes, length);
        if (written >= 0) {
            bytes += written;
            length -= (size_t)written;
        } else if (errno == EAGAIN) {
            poll(&(struct pollfd){.fd = STDOUT_FILENO, .events = POLLOUT}, 1, -1);
        } else if (errno != EINTR) {
            return false;
        }
    }
    return !length;
}

static const char *environment(const char *name)
{
    const char *value = getenv(name);
    return value ? value : "";
}

struct obhead_output terminal_open(struct terminal *terminal, bool outlives_signal)
{
    bool is_dumb = !strcmp(environment("TERM"), "dumb");
    *terminal =
        (struct terminal){.next_progress = monotonic_microseconds() + FIRST_PROGRESS_MICROSECONDS,
                          .wants_progress = !is_dumb && isatty(STDERR_FILENO),
                          .outlives_signal = outlives_signal};
    catch_signal(SIGINT);
    catch_signal(SIGTERM);
    /* A write past `ulimit -f`, such as to a redirected stdout, then fails and can be reported. */
    (void)signal(SIGXFSZ, SIG_IGN);

    struct winsize size = {0};
    bool is_terminal = !ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
    return (struct obhead_output){.write = write_all,
                                  .progress = show_progress,
                                  .context = terminal,
                                  .width = size.ws_col,
                                  .is_terminal = is_terminal,
                                  .color = is_terminal && !is_dumb && !*environment("NO_COLOR")};
}

void terminal_print_error(const char *message)
{
    struct winsize size = {0};
    SCOPED_TEXT(line);
    SCOPED_TEXT(wrapped);
    (void)ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
    text_printf(&line, "obhead: %s", message);
    wrap_line(&wrapped, text_string(&line), line.length, size.ws_col);
    if (line.failed || wrapped.failed)
        (void)fprintf(stderr, "obhead: %s\n", message);
    else
        (void)fprintf(stderr, "%s\n", text_string(&wrapped));
}

void terminal_close(struct terminal *terminal)
{
    wipe_progress(terminal);
    if (ending_signal && !terminal->outlives_signal)
        (void)raise(ending_signal);
}
