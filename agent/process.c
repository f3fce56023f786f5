#include "agent/process.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <linux/futex.h>
#include <pty.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "agent/files.h"
#include "agent/loop.h"
#include "agent/output.h"
#include "agent/store.h"
#include "protocol/payload.h"

#define DRAIN_READS 64 /* more than a terminal holds, but a daemon cannot keep us here */

int terminal_open(int *master, int *slave)
{
	if (openpty(master, slave, NULL, NULL, NULL))
		return -errno;
	fcntl(*master, F_SETFD, FD_CLOEXEC);
	fcntl(*slave, F_SETFD, FD_CLOEXEC);
	fcntl(*master, F_SETFL, O_NONBLOCK);
	return 0;
}

/* Returns the descriptor to pass on. Sealed, so that the payload cannot make our reads fault. */
static int open_recorder(struct process *process)
{
	int fd = memfd_create("gpuvet-recorder", MFD_CLOEXEC | MFD_ALLOW_SEALING), error;
	void *page = MAP_FAILED;

	if (fd >= 0 && !ftruncate(fd, sizeof(struct recorder)) &&
	    !fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK))
		page = mmap(NULL, sizeof(struct recorder), PROT_READ | PROT_WRITE, MAP_SHARED, fd,
			    0);
	if (page == MAP_FAILED) {
		error = -errno;
		close_fd(&fd);
		return error;
	}
	process->recorder = page;
	return fd;
}

static void set_number(const char *name, uint64_t value)
{
	char text[24];

	SET_TEXT(text, "%" PRIu64, value);
	setenv(name, text, 1);
}

/* Returns only on failure, with errno set. */
static void become(const struct step *step, uint64_t seed, int terminal, int recorder)
{
	char *argv[JOB_WORDS + 2] = { 0 }, state[PATH_MAX];
	int null = open("/dev/null", O_RDONLY | O_CLOEXEC);
	struct termios modes;
	size_t count = 0;

	loop_reset_signals();
	tcgetattr(terminal, &modes);
	cfmakeraw(&modes);
	tcsetattr(terminal, TCSANOW, &modes);
	if (null < 0 || dup2(null, STDIN_FILENO) < 0 || dup2(terminal, STDOUT_FILENO) < 0 ||
	    dup2(terminal, STDERR_FILENO) < 0 || chdir(STORE_CASE))
		return;
	unsetenv(PAYLOAD_DRIVER_ENV); /* only the host may choose a simulated driver */
	setenv("TERM", "dumb", 1);
	set_number(PAYLOAD_SEED_ENV, seed);
	if (recorder >= 0) {
		fcntl(recorder, F_SETFD, 0);
		set_number(RECORDER_FD_ENV, recorder);
		SET_TEXT(state, "%s/" STORE_STATE, store_path());
		setenv(PAYLOAD_STATE_ENV, state, 1);
	}
	for (char *word = (char *)step->words; *word; word += strlen(word) + 1) {
		if (*word == 'e')
			putenv(word + 1);
		else if (count <= JOB_WORDS)
			argv[count++] = word + 1;
	}
	execvp(argv[0] ?: "", argv);
}

static int spawn(struct process *process, uint64_t seed, bool lasting, int terminal, int recorder)
{
	int errors[2], error;

	if (pipe2(errors, O_CLOEXEC | O_NONBLOCK))
		return -errno;
	process->exec_errors = errors[0];
	process->pid = fork();
	if (!process->pid) {
		setsid();
		if (!lasting)
			prctl(PR_SET_PDEATHSIG, SIGKILL);
		become(process->step, seed, terminal, recorder);
		error = errno;
		write_all(errors[1], &error, sizeof(error));
		_exit(127);
	}
	error = process->pid < 0 ? -errno : 0;
	close(errors[1]);
	return error;
}

int process_start(struct process *process, struct step *step, uint64_t seed, bool lasting,
		  const struct transcript_handlers *handlers)
{
	int terminal = -1, recorder = -1, error;

	*process = (struct process){
		.step = step, .terminal = -1, .exec_errors = -1, .output_at = loop_now()
	};
	error = transcript_init(&process->transcript, step, handlers)
			?: terminal_open(&process->terminal, &terminal);
	if (!error && step->kind != STEP_PROGRAM) {
		recorder = open_recorder(process);
		error = recorder < 0 ? recorder : 0;
	}
	if (!error)
		error = spawn(process, seed, lasting, terminal, recorder);
	close_fd(&terminal);
	close_fd(&recorder);
	if (error)
		process_release(process);
	return error;
}

void process_drain(struct process *process)
{
	char bytes[4096];

	for (int i = 0; i < DRAIN_READS && process->step && process->terminal >= 0; i++) {
		ssize_t length = read(process->terminal, bytes, sizeof(bytes));

		if (length <= 0) {
			if (!length || errno != EAGAIN)
				close_fd(&process->terminal);
			return;
		}
		process->output_at = loop_now();
		/* The canary's STATUS OK would mislead whoever searches a failed case's output. */
		if (process->step->kind < STEP_CANARY)
			output_add(bytes, length);
		transcript_feed(&process->transcript, bytes, length);
	}
}

static void on_output(void *process)
{
	process_drain(process);
}

void process_watch(struct process *process)
{
	loop_watch(process->terminal, POLLIN, on_output, process);
}

int process_exec_error(const struct process *process)
{
	int error;

	return read(process->exec_errors, &error, sizeof(error)) == sizeof(error) ? error : 0;
}

void process_ask(struct process *process, enum recorder_request request, uint32_t stream)
{
	process->recorder->request_stream = stream;
	__atomic_store_n(&process->recorder->request, request, __ATOMIC_RELEASE);
	syscall(SYS_futex, &process->recorder->request, FUTEX_WAKE, INT_MAX, NULL, NULL, 0);
}

void process_kill(struct process *process)
{
	kill(-process->pid, SIGKILL);
	if (!process->exited)
		kill(process->pid, SIGKILL);
	process->killed = true;
}

void process_release(struct process *process)
{
	transcript_clear(&process->transcript);
	close_fd(&process->terminal);
	close_fd(&process->exec_errors);
	if (process->recorder)
		munmap(process->recorder, sizeof(struct recorder));
	process->recorder = NULL;
	process->step = NULL;
}
