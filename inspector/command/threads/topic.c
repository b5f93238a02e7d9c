#include "command/topics.h"

static const struct command *const commands[] = {
    NULL,
};

const struct topic threads_topic = {"Threads", commands};
