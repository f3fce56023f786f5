/* Reads what one process prints, and judges it when it has ended. Does no I/O. */
#pragma once

#include "agent/finding.h"
#include "agent/steps.h"
#include "protocol/verdict.h"

struct transcript;

struct transcript_handlers {
	void (*finding)(struct transcript *transcript, const struct finding *finding);
	void (*metric)(struct transcript *transcript, const char *name, double value,
		       const char *better);
	/* A payload's FACT, NOTE or PROBE line. */
	void (*record)(struct transcript *transcript, const struct record *record);
};

struct transcript {
	const struct step *step;
	const struct transcript_handlers *handlers;
	regex_t pass, fail;
	bool passed, said_ok, said_skip, failed;
	uint64_t checks;
	char failure_line[256], last_line[256];
	char suspect[32]; /* what a payload has seen wrong data from, and has yet to diagnose */

	enum {
		IN_TEXT,
		AFTER_ESCAPE,
		IN_SEQUENCE
	} escape;
	bool mid_line; /* @line is a later piece of a long one */
	size_t length;
	char line[4096];
};

/* Returns 0, or -EINVAL for a bad pattern. */
int transcript_init(struct transcript *transcript, const struct step *step,
		    const struct transcript_handlers *handlers);
void transcript_clear(struct transcript *transcript);
void transcript_feed(struct transcript *transcript, const char *bytes, size_t length);
/* For a process that has not ended by itself: reports a failure line, if it printed one. */
void transcript_cut_short(struct transcript *transcript);
/* For one that its step's `kill_after` ended. */
enum verdict transcript_judge_killed(struct transcript *transcript);
/* @status is from waitpid(). Returns pass, skip, or fail after at least one finding. */
enum verdict transcript_judge(struct transcript *transcript, int status);
