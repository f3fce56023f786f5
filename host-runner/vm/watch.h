/* Telling the runner what a domain does: its events, its console and QEMU's log. */
#pragma once

#include "host-runner/vm/connection.h"
#include "host-runner/vm/process.h"

/* QEMU's log is read from its start only if we @own the domain. */
void watch_start(virDomain *domain, struct process process, bool own);
/* While set, a pause is of our own making. */
void watch_expect_pause(bool expected);
/* Whether the guest has stopped, or the daemon has. */
bool watch_ended(void);
/* Whether it could still act on a request to shut down. */
bool watch_running(void);
