/* What each fault does when it strikes. */
#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "payloads/compat/clock.h"
#include "payloads/faults/faults.h"
#include "payloads/softgpu/hooks.h"
#include "protocol/payload.h"
#include "protocol/util.h"

#define SLOW_LAUNCH (500 * MICROSECOND)

static void withhold_release(struct strike *strike)
{
	strike->stream->gate_due = true;
}

static void lose_release(struct strike *strike)
{
	withhold_release(strike);
	strike->stream->gate_opens_on_launch = true;
}

static void withhold_if_unmarked(struct strike *strike)
{
	if (!host_memory_was_mapped())
		withhold_release(strike);
}

static void block_stream(struct strike *strike)
{
	gate_close(strike->stream);
}

static void hang_kernel(struct strike *strike)
{
	typeof(softgpu_hang_next_launch) *hang = dlsym(real.library, "softgpu_hang_next_launch");

	hang();
}

static void lose_wakeups(struct strike *strike)
{
	strike->stream->wakeups_lost = true;
}

static void release_early(struct strike *strike)
{
	stream_hold(strike->stream);
}

static void drop_launch(struct strike *strike)
{
	strike->dropped = true;
}

static void corrupt_output(struct strike *strike)
{
	strike->corrupted = true;
}

static void block_call(struct strike *strike)
{
	sleep_for_ever();
}

static void fail_call(struct strike *strike)
{
	strike->result = CUDA_ERROR_LAUNCH_FAILED;
}

static void crash(struct strike *strike)
{
	abort();
}

static void delay(struct strike *strike)
{
	sleep_ns(SLOW_LAUNCH);
}

static bool wedge_path(char path[PATH_MAX])
{
	const char *folder = getenv(PAYLOAD_STATE_ENV);

	return folder && snprintf(path, PATH_MAX, "%s/wedged", folder) < PATH_MAX;
}

bool gpu_is_wedged(void)
{
	char path[PATH_MAX];

	return wedge_path(path) && !access(path, F_OK);
}

/* The agent's own checks suffer from a wedge, but never cause one. */
static void wedge(struct strike *strike)
{
	char path[PATH_MAX];
	int fd;

	if (strike->kernel &&
	    (!strcmp(strike->kernel, "canary") || !strcmp(strike->kernel, "probe")))
		return;
	fd = wedge_path(path) ? open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0644) : -1;
	if (fd < 0)
		faults_abort("wedge", "cannot write in $" PAYLOAD_STATE_ENV);
	close(fd);
	withhold_release(strike);
}

static const struct effect effects[] = {
	{ "release-stall", withhold_release, TARGET_SUBMISSION, .uses_gates = true },
	{ "lost-release", lose_release, TARGET_SUBMISSION, .uses_gates = true },
	{ "launch-stall", block_stream, TARGET_KERNEL, .uses_gates = true },
	{ "semaphore-stall", block_stream, TARGET_WRITE, .uses_gates = true },
	{ "kernel-stall", hang_kernel, TARGET_KERNEL },
	{ "lost-wakeup", lose_wakeups, TARGET_SUBMISSION },
	{ "early-release", release_early, TARGET_SUBMISSION, .uses_gates = true },
	{ "false-completion", drop_launch, TARGET_KERNEL },
	{ "wrong-result", corrupt_output, TARGET_KERNEL },
	{ "call-stall", block_call, TARGET_SUBMISSION },
	{ "cuda-error", fail_call, TARGET_SUBMISSION },
	{ "crash", crash, TARGET_SUBMISSION },
	{ "unmarked-stall", withhold_if_unmarked, TARGET_SUBMISSION, .uses_gates = true },
	{ "hidden-marks", NULL, TARGET_NOTHING },
	{ "wedge", wedge, TARGET_SUBMISSION, .uses_gates = true },
	{ "slow", delay, TARGET_SUBMISSION },
};

const struct effect *effect_find(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(effects); i++)
		if (!strcmp(effects[i].name, name))
			return &effects[i];
	return NULL;
}
