/* One case in the guest, from its JOB record to DONE, with all that follows a hang. */
#pragma once

#include "protocol/record.h"

void job_open(const struct record *job);
void job_add_file(const struct record *file);
void job_add_step(const struct record *step);
void job_start(const struct record *start);
/* The host has finished looking at a failure. */
void job_proceed(const struct record *proceed);
/* Kills everything, unless a failure is being kept, and reports nothing more. */
void job_abandon(void);

void job_tick(void);
bool job_idle(void);
/* Whether a failure has been left as it was. */
bool job_kept(void);
