/* What the host is running: its kernel, and its GPU driver's modules with their parameters. */
#pragma once

#include "host-runner/schedule/run.h"

void facts_record_host(struct run *run, const struct arm *arm);
