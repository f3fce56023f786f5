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
	{ "no-device", "Start-up finds no GPU, as with an unassigned BAR", .no_kernel = true },
	{ "version-mismatch", "Start-up fails: libcuda and the kernel module differ",
	  .no_kernel = true },
	{ "fabric-not-ready", "Start-up fails: the NVLink fabric is not up", .no_kernel = true },
	{ "stream-fault", "A launch on a created stream causes a page fault",
	  .softgpu_only = true },
	{ "lost-join", "A stream does not wait for an event", .no_kernel = true },
	{ "short-wait", "A wait for a stream returns after 1 s, done or not", .no_kernel = true },
	{ "process-stall", "No kernel starts on the default stream; `after` counts processes",
	  .no_kernel = true },
	{ "context-stall", "No kernel starts on the default stream; `after` counts contexts",
	  .no_kernel = true },
	{ "context-leak", "Each context takes 2 MiB of device memory for good", .no_kernel = true },
	{ "free-leak", "Each free loses 256 KiB of device memory, until the process ends",
	  .no_kernel = true },
	{ "stale-mapping", "Kernels still reach the freed pages when an address is reused",
	  .softgpu_only = true, .no_kernel = true },
	{ "ragged-copy", "A copy to the device of over 24 KiB loses its last, partial word",
	  .no_kernel = true },
	{ "truncated-copy", "A copy to the device stops at 1 MiB", .no_kernel = true },
	{ "aliased-pages", "Two pages of the latest large allocation hold the same data",
	  .no_kernel = true },
	{ "unbacked-page", "A page of the latest large allocation reads as zero",
	  .no_kernel = true },
	{ "crossed-mapping", "Processes share the device memory at the same address",
	  .softgpu_only = true, .no_kernel = true },
	{ "starvation", "Only one process at a time has its kernels run; the others never do" },
	{ "gsp-timeout", "A query of free memory blocks, with Xid 119", .softgpu_only = true,
	  .no_kernel = true },
	{ "kill-wedge", "After a process dies with a context, every process fails",
	  .reaches_checks = true, .no_kernel = true },
	{ "hidden-fault", "Waits report success after a page fault", .no_kernel = true },
	{ "fault-wedge", "After a page fault, every process fails", .reaches_checks = true,
	  .no_kernel = true },
	{ "false-advert",
	  "Managed and virtual memory, pools, IPC and peers are advertised, and refused",
	  .no_kernel = true },
	{ "throttle", "Half a second into a process, every wait starts to take 50 ms longer",
	  .no_kernel = true },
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
	return !strcmp(key, "kernel") && !spec->type->no_kernel && !strchr(option, ' ') &&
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
