/* Child processes that do not outlive this one. Only for a process without other threads. */
#pragma once

#include <sys/types.h>

#include "base/error.h"

/* As fork. The child gets SIGTERM when this process ends, in whatever way. In both, SIGINT, SIGTERM
 * and SIGCHLD are blocked from now on, and orphaned descendants come to this process. */
MUST_CHECK bool process_fork(pid_t *child, struct error *err);

/* In such a child: becomes that program, with the usual signals. `arguments` ends with NULL. */
_Noreturn void process_become(const char **arguments);

/* Gives the child's exit status as a shell would. SIGINT and SIGTERM are passed on to it meanwhile,
 * as SIGTERM. Threads that were started after the fork may be running. */
int process_await(pid_t child);

/* Kills every descendant that is left. */
void process_end_descendants(void);
