/* One running step: its process, terminal and recorder. */
#pragma once

#include <sys/types.h>

#include "agent/stall.h"
#include "agent/transcript.h"

struct process {
	struct transcript transcript; /* first, so that its handlers can find the process */
	struct step *step;	      /* NULL in a free slot */
	pid_t pid;
	int terminal, exec_errors;
	struct recorder *recorder; /* NULL for a user's program */
	struct stall_watch watch;
	uint64_t output_at, busy_at;
	bool exited, killed, warned;
	int status;
};

/* Opens a terminal. Returns 0 or a negative errno. */
int terminal_open(int *master, int *slave);

/* A @lasting process outlives the agent. Returns 0 or a negative errno. */
int process_start(struct process *process, struct step *step, uint64_t seed, bool lasting,
		  const struct transcript_handlers *handlers);
void process_watch(struct process *process);
/* Takes what the process has printed so far. */
void process_drain(struct process *process);
/* Why an ended process never became its program, as an errno; or 0. */
int process_exec_error(const struct process *process);
void process_ask(struct process *process, enum recorder_request request, uint32_t stream);
void process_kill(struct process *process);
/* Frees the slot, and leaves the process as it is. */
void process_release(struct process *process);
