/*
 * The processes of the running job: starts them, passes on what they say, watches their deadlines
 * and judges them as they end. What to do about a failure is the job's business.
 */
#pragma once

#include "agent/process.h"

struct crew_setup {
	uint64_t job, seed;
	double time_scale;
	bool lasting; /* processes must outlive the agent */
};

/* What has happened since crew_begin(). */
struct crew_tally {
	uint64_t passed, skipped;
	bool failed;
	bool doubt; /* something calls for the canary */
	bool program_skipped;
	/* The canary's and the probe's first finding is kept here, and not reported. */
	bool check_failed;
	struct finding check_finding;
};

struct hang {
	struct process *process;
	struct stall stall;
};

extern struct crew_tally crew_tally;

void crew_host_connected(void);
bool crew_probed(void);

void crew_begin(const struct crew_setup *setup);
void crew_start(struct step *step);
size_t crew_count(void);
void crew_watch(void);
void crew_reaped(pid_t pid, int status);
/* Judges one process that has ended, and returns its step; or NULL. */
struct step *crew_collect(void);
/* Runs every clock. At a hang it returns true, and has reported nothing of it. */
bool crew_find_hang(struct hang *hang);
void crew_report_progress(void);
void crew_report_kept(const struct process *besides);

/* A refined finding replaces the provisional one before it. */
enum finding_state {
	FINDING_FINAL,
	FINDING_PROVISIONAL,
	FINDING_REFINED
};

void crew_report(const char *payload, const struct finding *finding, enum finding_state state);
void crew_kill(void);
/* Takes the last output of every process and lets go of it, dead or alive. */
void crew_release(void);
