/* The runs that shrinking a script makes. */
#pragma once

#include "host-runner/cli/commands.h"
#include "host-runner/shrink/edits.h"
#include "host-runner/shrink/likeness.h"
#include "protocol/kinds.h"

struct script_runs {
	const struct replay *replay;
	const char *folder; /* of the results */
	uint64_t stall_ms;
	bool is_unmarked;
	bool is_hasty; /* late work and lost work are the same failure, so need not be told apart */
	unsigned int seed_offset; /* from the seed of the case */
	struct failure sought;
	struct failure latest;	/* that counted as the sought one */
	uint64_t learnt_ms;	/* the stall limit that its hang suggests */
	const char *other_kind; /* of the latest that did not; or NULL */
	GError *error;		/* after one, nothing more is run */
};

enum run_end {
	UNTIL_LAST_ROUND,
	UNTIL_ANY, /* failure */
	UNTIL_SOUGHT,
};

struct run_count {
	unsigned int ran, failed; /* cases; those that had the sought failure */
	size_t stopped_at; /* the first script with a failure that ends the run, or their count */
};

bool script_save(const struct script *script, const char *path, GError **error);
/* Whether the case had the sought failure. */
bool script_runs_judge(struct script_runs *runs, const struct result *result);
/* One run, with the scripts in order in each of its @rounds. */
struct run_count script_runs_try(struct script_runs *runs, const struct script *scripts,
				 size_t count, unsigned int rounds, enum run_end until);
