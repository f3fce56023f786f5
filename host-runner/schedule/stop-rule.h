/* The one rule that says whether another case starts. It is a pure function of what has happened.
 */
#pragma once

#include "host-runner/journal/result.h"
#include "host-runner/shrink/likeness.h"

#define BOOT_ERRORS_MAX 3
#define DEATHS_MAX 3 /* of the runner or the host, in a row and at the same place */

struct stop_rule {
	bool until_failure;
	const char *signature; /* a glob for the failure that is sought; NULL for any new one */
	uint64_t rounds;       /* that were asked for, or 0 for no end */
	uint64_t budget_ms, guest_budget_ms;
	bool until_decided;
	const struct failure *sought; /* of a script, in place of the signature; or NULL */
};

struct run_progress {
	const char *write_error; /* results can no longer be written */
	bool interrupted;
	bool kept;	     /* a failure is being left as it is */
	uint64_t idle_boots; /* restarts of the host in a row, with no case ended */
	uint64_t elapsed_ms;
	uint64_t sought, errors, given_up; /* cases */

	/* Of an A/B run, as its last whole round left them. */
	uint64_t rounds;
	uint64_t undecided; /* guests and scenarios, for each later arm */
	bool settled;	    /* more trials would help none of those */
};

/* About one guest in one arm. */
struct guest_progress {
	uint64_t spent_ms;	  /* in all arms */
	unsigned int boot_errors; /* in a row */
	bool unfit;		  /* and gpuvet cannot replace it */
};

enum stop_scope {
	GO_ON,
	STOP_GUEST,
	STOP_RUN
};

struct stop {
	enum stop_scope scope;
	bool answered; /* the run has found what it was looking for */
	char reason[1024];
};

/* Counts a case's result, or evidence that came after it. */
void stop_rule_count(const struct stop_rule *rule, struct run_progress *progress,
		     const struct result *result, bool is_late);
/* @guest may be NULL. */
struct stop stop_rule_apply(const struct stop_rule *rule, const struct run_progress *run,
			    const struct guest_progress *guest);
/* Whether a plan that has done this many @rounds gets another. */
bool stop_rule_wants_round(const struct stop_rule *rule, const struct run_progress *run,
			   uint64_t rounds);
