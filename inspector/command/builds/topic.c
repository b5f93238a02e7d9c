#include "command/topics.h"

static const struct command *const commands[] = {
    NULL,
};

const struct topic builds_topic = {"Builds and snapshots", commands};
