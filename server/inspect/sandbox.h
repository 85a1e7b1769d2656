/* Confinement for the process that reads a stranger's file. */
#pragma once

#include "base/error.h"

typedef bool sandbox_job(void *context, struct error *err);

/* Confines a process that has one thread, for good, and then does the job. It can still compute,
 * start threads and use the descriptors that it has. Without seccomp, the job is not done. */
MUST_CHECK bool sandbox_run(sandbox_job *job, void *context, struct error *err);
