/* Fault specifications, `NAME[,kernel=K][,after=N][,chance=P]`: from the runner to libfaults. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "protocol/recorder.h"

#define FAULTS_ENV "GPUVET_FAULTS"		 /* specifications, with spaces between */
#define FAULTS_DRIVER_ENV "GPUVET_FAULTS_DRIVER" /* the library to wrap; else libcuda.so.1 */

struct fault_type {
	const char *name;
	const char *summary;
	bool softgpu_only;
	bool reaches_checks; /* it is also in force in the canary and the probe */
	bool no_kernel;	     /* it strikes other calls than launches, and `after` counts those */
};

struct fault_spec {
	const struct fault_type *type;
	char kernel[RECORDER_NAME]; /* empty for any */
	uint64_t after;
	double chance;
};

/* Ends with a NULL name. */
extern const struct fault_type fault_types[];

/* Returns 0, or -ENOENT for an unknown name, or -EINVAL for a bad option. */
int fault_parse(struct fault_spec *spec, const char *text);
