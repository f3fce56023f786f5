/* A lane runs one guest at a time, on one entry of `gpus` if there are any. Each is a task. */
#pragma once

#include "host-runner/plan/job.h"
#include "host-runner/report/terminal.h"
#include "host-runner/schedule/casebook.h"
#include "host-runner/schedule/run.h"
#include "host-runner/target/target.h"

#define LANE_RECENT 64

/* A case from just before its guest boots until its result is written. */
struct active_case {
	struct planned *planned;
	bool is_check; /* only the canary: it has no result of its own */
	struct result *result;
	struct job *job;
	uint64_t held_up_before;
	struct casebook book;
	struct shown shown;
	GHashTable *samples; /* a metric's name -> GArray of its values */

	/* What the agent has said. */
	uint64_t began_at, deadline, show_at;
	unsigned int extensions;
	struct finding *provisional;
	struct finding *failing; /* a failure line of a process that has yet to be judged */
	bool failure_waits, done, healthy, hook_ran;
	uint64_t failed_pid;
	char *guest_folder;
	enum verdict agent_verdict;
};

struct lane {
	struct run *run;
	GPtrArray *own_gpu; /* its entry of `gpus`, or empty */
	const struct batch *batch;
	struct target *target;
	uint32_t boot;
	GHashTable *guest_facts;		/* of this boot */
	unsigned int late_findings, late_notes; /* about earlier cases, since the last one began */

	struct active_case *active;
	struct planned recent[LANE_RECENT]; /* by id; a ring */
	uint32_t last_id, last_boot, hung_id, hung_boot;
	uint64_t hung_until;
	struct xid_set last_expected;
	bool host_wants_reset; /* the host has logged a reset-class line */

	GHashTable *passed; /* the guests, of any arm, that have passed on this GPU */
	bool suspect;	    /* the canary failed here last */
	bool retired;	    /* its GPU is out of use */
	bool stuck;	    /* its guest would not die */
	bool keeps;	    /* its guest holds a failure that is to be left as it is */

	/* For `together`. */
	bool in_company, hung_now;
	enum verdict last_verdict;
	uint64_t meetings;
};

struct lane *lane_new(struct run *run, struct gpu *gpu);
void lane_free(void *lane);
/* The task: takes batches of the run's phase until there are none. */
void lane_work(void *lane);
/* A batch of the present phase with cases left, that no lane has; or NULL. */
const struct batch *run_free_batch(struct run *run);

/* devices.c */
const GPtrArray *lane_gpus(const struct lane *lane, const struct guest *guest);
GPtrArray *gpu_locks_new(void);
/* All of them or none, so that two runs cannot hold each other up. Returns one that is busy. */
const char *gpus_lock(const GPtrArray *gpus, GPtrArray *locks);
bool gpus_overlap(const GPtrArray *some, const GPtrArray *others);
/* If the GPU that went out of use was the guest's own, the lane can go on with other guests. */
void lane_retire_guest_gpus(struct lane *lane);
bool lane_has_lost_gpu(const struct lane *lane);

/* guest.c: the lane's guest. */
bool lane_boot(struct lane *lane, const char **kind, GError **error);
/* The first half of a reboot. A guest that panics in it is shut down. */
void lane_take_down(struct lane *lane);
void lane_shut_down(struct lane *lane);

/* case.c */
void case_open(struct lane *lane, struct planned *planned);
void case_run(struct lane *lane);
/* Writes the result, and returns whether the guest and its GPU can go on. */
bool case_close(struct lane *lane);
/* Leaves the case for another lane. */
void case_discard(struct lane *lane);
/* Returns NULL if the canary passes; else why it failed, or why it could not run. */
struct finding *case_canary(struct lane *lane, const struct planned *planned);
bool canary_failed(const struct finding *finding);
PRINTF(2, 3) void case_note(struct active_case *active, const char *format, ...);

/* events.c: what a guest says. */
extern const struct target_handlers lane_handlers;
/* Gives evidence to the case of this @id, running or lately ended. Takes @finding; either may be
 * NULL. */
void lane_add_evidence(struct lane *lane, uint32_t id, struct finding *finding,
		       const struct log_entry *entry);
void lane_show_failure(struct lane *lane);

/* together.c: called by each lane before and after each case. */
void together_meet(struct lane *lane);
void together_check_neighbours(struct lane *lane);
