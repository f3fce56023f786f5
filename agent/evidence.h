/*
 * The state, wait channel and kernel stack of every thread under the agent, sent as EVIDENCE
 * records. Reading a stuck process can block, so a child does it and may be abandoned.
 */
#pragma once

#include <stdbool.h>

void evidence_start(void);
void evidence_watch(void);
bool evidence_done(void);
void evidence_stop(void);
