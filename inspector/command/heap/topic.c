#include "command/topics.h"

static const struct command *const commands[] = {
    NULL,
};

const struct topic heap_topic = {"The heap", commands};
