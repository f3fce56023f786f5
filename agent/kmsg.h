/* Follows the guest's kernel log, and gives each line to the case that it belongs to. */
#pragma once

#include <sys/types.h>

#include "agent/steps.h"

/* With @backlog, the first host is also told of what was logged before it came. */
void kmsg_init(bool backlog);
void kmsg_host_connected(void);
int kmsg_add_pattern(const struct record *record);
void kmsg_watch(void);
void kmsg_drain(void);

void kmsg_job_began(uint64_t job, const char *name);
void kmsg_process_began(pid_t pid, const struct step *step);
/* gpuvet has killed a process of this job. */
void kmsg_killed(void);
/* Until @until, a late Xid with no known pid is this job's, whichever runs by then. */
void kmsg_job_hung(uint64_t until);

/* About the current job. */
enum klog_class kmsg_worst(void);
bool kmsg_saw_late_xid(void);
