/* The steps of `snapshot`, for a command that decides itself when to save one. */
#pragma once

#include "command/command.h"
#include "target/core/snapshot.h"

struct snapshot_job {
    struct text layout;
    struct text why_not; /* why the layout is empty */
    struct snapshot_summary summary;
};

/* Does what can be done ahead of time. `job` starts zeroed. */
MUST_CHECK bool snapshot_job_prepare(struct request *request, struct snapshot_job *job);
void snapshot_job_free(struct snapshot_job *job);

/* Saves the target to the file of the option --output. */
MUST_CHECK bool snapshot_job_save(struct request *request, struct snapshot_job *job);
void snapshot_job_report(struct request *request, const struct snapshot_job *job);
