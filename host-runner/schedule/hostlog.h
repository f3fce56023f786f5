/* The host's kernel log and its vGPU manager's journal, and whom their lines belong to. */
#pragma once

#include "host-runner/schedule/hooks.h"

/* Starts to follow them, if any guest runs on this machine. */
void hostlog_start(struct run *run);
/* Whether they are read for the lane's guest. */
void hostlog_record_facts(struct lane *lane);
/* Lines that fit no guest go to @hook from now on, until it is given as NULL. */
void hostlog_during_hook(const struct hook_call *hook);
void hostlog_drain(void);
void hostlog_stop(void);
