#include "protocol/fault.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "protocol/record.h"

const struct fault_type fault_types[] = {
	{ "release-stall", "The kernel runs; every wait and query is withheld" },
	{ "lost-release", "A release stall that the next launch on the stream covers for" },
	{ "launch-stall", "The kernel never starts" },
	{ "semaphore-stall", "A stream write never happens" },
	{ "kernel-stall", "The kernel starts and never ends", .softgpu_only = true },
	{ "lost-wakeup", "Only sleeping waits are withheld" },
	{ "early-release", "Completion is reported before the kernel runs" },
	{ "false-completion", "The launch is dropped" },
	{ "wrong-result", "The kernel's output is corrupted" },
	{ "call-stall", "The launch call blocks" },
	{ "cuda-error", "The launch call fails" },
	{ "crash", "The launch call aborts" },
	{ "unmarked-stall", "A release stall, in processes that have mapped no host memory" },
	{ "hidden-marks", "GPU writes reach the host only at completion", .softgpu_only = true,
	  .reaches_checks = true },
	{ "wedge", "A release stall, after which every process fails", .reaches_checks = true },
	{ "slow", "Every launch takes longer" },
	{ 0 },
};

static bool parse_option(struct fault_spec *spec, char *option)
{
	const char *key = strsep(&option, "=");

	if (!option || !*option)
		return false;
	if (!strcmp(key, "after"))
		return parse_u64(option, &spec->after);
	if (!strcmp(key, "chance"))
		return parse_number(option, &spec->chance) && spec->chance >= 0 &&
		       spec->chance <= 1;
	return !strcmp(key, "kernel") && !strchr(option, ' ') &&
	       snprintf(spec->kernel, sizeof(spec->kernel), "%s", option) < RECORDER_NAME;
}

int fault_parse(struct fault_spec *spec, const char *text)
{
	char copy[256], *rest = copy;
	const char *name;

	if (snprintf(copy, sizeof(copy), "%s", text) >= (int)sizeof(copy))
		return -EINVAL;
	*spec = (struct fault_spec){ .type = fault_types, .chance = 1 };
	name = strsep(&rest, ",");
	while (spec->type->name && strcmp(spec->type->name, name))
		spec->type++;
	if (!spec->type->name)
		return -ENOENT;
	while (rest)
		if (!parse_option(spec, strsep(&rest, ",")))
			return -EINVAL;
	return 0;
}
