#include "command/topics.h"

static const struct command *const commands[] = {
    NULL,
};

const struct topic objects_topic = {"Objects", commands};
