/* Makes one answer: fills a report, again if a moment is lost, and turns it into an exit status. */
#pragma once

#include "command/session.h"

struct answer {
    struct obhead_session *session; /* which gets the message */
    const struct invocation *invocation;
    bool (*fill)(struct answer *answer, struct report *report);
    /* Takes the output in the place of the session's, unless NULL. Sets the error if it fails. */
    bool (*divert)(struct answer *answer, const char *bytes, size_t length);
    void *context;
    struct process_digest *digest; /* or NULL; see struct request */
};

/* With OBHEAD_NO_ANSWER, the last error is the reason. */
enum obhead_status answer_make(struct answer *answer);

/* A `fill` that opens what the invocation's command needs, and runs it. */
bool answer_run_command(struct answer *answer, struct report *report);

/* Opens the invocation's target as the session's own, unless it is open. Does not pause it. */
MUST_CHECK bool answer_open_target(const struct answer *answer);

/* Makes the last error the session's message. */
enum obhead_status answer_refuse(struct obhead_session *session);
