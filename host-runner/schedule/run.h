/* Carries out a plan, and writes what happens to a journal. */
#pragma once

#include "host-runner/journal/journal.h"
#include "host-runner/journal/results.h"
#include "host-runner/plan/plan.h"

struct run {
	const struct request *request;
	struct plan *plan;
	const char *folder;
	struct journal journal;
	const struct run_record *earlier; /* what the journal held, when resuming */

	GPtrArray *lanes;
	const struct phase *phase;
	char *stop_reason; /* set when no more cases are to start */
	GError *fatal;	   /* results can no longer be written */
	uint64_t started_at, cases_ended, cases_owned;
	uint32_t boots;
	GHashTable *facts;	/* those already in the journal */
	GHashTable *guest_time; /* name -> milliseconds used */
	GHashTable *retired_gpus,
		*stuck_gpus; /* guests' own; a lane knows of its entry of `gpus` */
	bool gpu_held;	     /* by a guest that would not die */
	bool answered;	     /* --until-fail has its failure */
	bool kept;	     /* a failure is being left as it is, so nothing may be torn down */
};

/* Reads every file that the cases need, so that a missing one is found before anything boots. */
bool run_prepare(const struct plan *plan, GError **error);

/* The errors of these two are the user's to correct: nothing has run. */
bool run_create(struct run *run, struct plan *plan, const char *folder, GError **error);
bool run_reopen(struct run *run, struct plan *plan, const struct run_record *earlier,
		GError **error);
/* Fails only if results could not be written. */
bool run_execute(struct run *run, GError **error);
void run_clear(struct run *run);

/* The rest is for the other files of this folder. */

#define DEATHS_MAX 3

void run_init(struct run *run, struct plan *plan, const char *folder);
/* What a `run` and a `resume` line both hold. */
cJSON *run_opening_event(void);

/* Whether no more cases are to start. */
bool run_stopping(struct run *run);
PRINTF(2, 3) void run_stop(struct run *run, const char *format, ...);
/* For --until-fail. */
void run_stop_if_asked(struct run *run, const struct result *result);

struct result *run_new_result(const struct run *run, const struct planned *planned);
void run_journal_plan(struct run *run);
void run_journal_start(struct run *run, const struct planned *planned);
/* What is known so far of a case that is still going on. */
void run_journal_partial(struct run *run, const struct planned *planned, struct result *result);
void run_journal_result(struct run *run, struct planned *planned, struct result *result, bool sync);
void run_amend(struct run *run, const struct planned *planned, struct result *later);
/* Ends a case that could not start: as an error of @kind, or as not run if that is NULL. */
void run_give_up(struct run *run, struct planned *cases, size_t count, const char *kind,
		 const char *message);
void run_add_finding(struct run *run, const struct arm *arm, struct finding *finding);
void run_add_fact(struct run *run, const char *guest, const struct arm *arm, const char *name,
		  const char *value);
PRINTF(2, 3) void run_warn(struct run *run, const char *format, ...);

/*
 * Brackets a boot, hook or teardown. run_begin() fails if the journal shows that the runner or
 * the host has died in this same step too many times in a row.
 */
bool run_begin(struct run *run, const char *step, GError **error);
void run_end(struct run *run, const char *step);
