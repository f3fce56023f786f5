/* The host's kernel log and its vGPU manager's journal, and the cases that their lines belong to.
 */
#pragma once

#include "host-runner/schedule/lane.h"

/* Starts to follow them, if the lane's guest runs on this machine; and records whether it could. */
void hostlog_follow(struct lane *lane);
void hostlog_drain(void);
void hostlog_stop(void);
