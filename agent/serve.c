#include "agent/serve.h"

#include <string.h>
#include <sys/prctl.h>
#include <sys/reboot.h>
#include <sys/wait.h>
#include <unistd.h>

#include "agent/children.h"
#include "agent/crew.h"
#include "agent/facts.h"
#include "agent/job.h"
#include "agent/kmsg.h"
#include "agent/loop.h"
#include "agent/shell.h"
#include "agent/store.h"

#define SAMPLE_MS 50

static char **own_argv;

static void add_pattern(const struct record *record)
{
	if (kmsg_add_pattern(record))
		report("NOTE message=%s", "a kernel_log pattern does not compile in the guest");
}

/* Runs the host's own agent in place of this one, until the guest next boots. */
static void upgrade(const struct record *record)
{
	int fd = job_kept() ? -1 : store_open(record_text(record, "hash"));

	if (fd >= 0) {
		store_remove();
		fexecve(fd, own_argv, environ);
		close(fd);
		store_init();
	}
	report("REFUSED message=%s", job_kept() ? "it holds a kept failure" : "it would not start");
}

/* In a child, since a driver's shutdown can block. */
static void power(const struct record *record)
{
	bool again = !strcmp(record_text(record, "action"), "reboot");

	if (!fork()) {
		sync();
		_exit(reboot(again ? RB_AUTOBOOT : RB_POWER_OFF));
	}
}

static const struct {
	const char *tag;
	void (*handle)(const struct record *record);
} requests[] = {
	{ "OFFER", store_offer }, { "PATTERN", add_pattern }, { "JOB", job_open },
	{ "FILE", job_add_file }, { "STEP", job_add_step },   { "ARG", job_add_step },
	{ "ENV", job_add_step },  { "START", job_start },     { "PROCEED", job_proceed },
	{ "SHELL", shell_open },  { "RESIZE", shell_resize }, { "UPGRADE", upgrade },
	{ "POWER", power },
};

static void on_frame(const struct frame *frame)
{
	char line[RECORD_MAX];
	struct record record;

	if (frame->type == FRAME_DATA)
		store_data(frame);
	else if (frame->type == FRAME_TERMINAL)
		shell_input(frame);
	else if (frame->type == FRAME_RECORD && frame_record(frame, &record, line))
		for (size_t i = 0; i < ARRAY_SIZE(requests); i++)
			if (record_is(&record, requests[i].tag))
				requests[i].handle(&record);
}

static void on_connected(void)
{
	crew_host_connected();
	facts_report();
	kmsg_host_connected();
	report("WELCOME protocol=%d version=%s hash=%s", PROTOCOL_VERSION, GPUVET_VERSION,
	       facts_own_hash());
}

static void on_left(void)
{
	shell_close();
	job_abandon();
	store_host_left();
}

const struct channel_handlers serve_handlers = { on_connected, on_frame, on_left };

int serve_init(char **argv, bool backlog)
{
	own_argv = argv;
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	kmsg_init(backlog);
	return loop_init() ?: store_init();
}

static void reap(void)
{
	int status;
	pid_t pid;

	while ((pid = waitpid(-1, &status, WNOHANG)) > 0) {
		crew_reaped(pid, status);
		shell_reaped(pid, status);
		children_forget(pid);
	}
}

void serve(bool (*done)(void))
{
	bool leaving = false;

	for (;;) {
		reap();
		if (!leaving && (channel_closed() || loop_stopping() || (done && done()))) {
			leaving = true;
			on_left();
		}
		job_tick();
		if (leaving && job_idle())
			break;
		if (!channel_congested()) {
			kmsg_watch();
			shell_watch();
		}
		if (!leaving)
			channel_tick();
		loop_turn(SAMPLE_MS);
	}
	if (!job_kept())
		store_remove();
}
