/* Compares arms, guest by guest and scenario by scenario. Does no I/O. */
#pragma once

#include "host-runner/journal/results.h"
#include "host-runner/stats/stats.h"

enum outcome {
	OUTCOME_INCONCLUSIVE,
	OUTCOME_SAME,
	OUTCOME_BETTER,
	OUTCOME_WORSE,
	OUTCOME_CHANGED
};

struct side {
	const char *arm;
	struct count failures; /* among the trials that passed or failed */
	unsigned int errors, skips;
	GHashTable *signatures;	  /* -> count */
	GArray *values;		  /* of a metric, sorted */
	double estimate;	  /* the failure rate, or the median */
	struct interval interval; /* of the failure rate */
};

struct comparison {
	const char *guest;
	char *scenario;
	const char *metric; /* NULL when it is about failures */
	int better;
	bool in_both; /* each arm has cases of it */
	struct side base, later;
	double effect; /* the difference of rates, or the ratio of medians */
	struct interval interval;
	double p, p_corrected;
	enum outcome outcome;
	uint64_t more_trials; /* for each arm, to decide it; 0 if unknown */
	const char *remark;
};

struct margins {
	double failures, metrics;
};

/* The cases of one arm. */
struct arm_cases {
	const char *name;
	GPtrArray *cases;
};

const char *outcome_name(enum outcome outcome);
/* Each later one of @arms against the first. The comparisons point into the cases. */
GPtrArray *compare_arms(const struct arm_cases *arms, size_t count, struct margins margins);
enum exit_code compare_exit_code(const GPtrArray *comparisons, const struct arm_cases *arms,
				 size_t count);
