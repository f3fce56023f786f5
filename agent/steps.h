/* A job's steps, as a tree in one array, and which of them may start next. Does no I/O. */
#pragma once

#include "protocol/job.h"
#include "protocol/klog.h"
#include "protocol/record.h"

enum step_kind {
	STEP_SEQUENCE,
	STEP_PARALLEL,
	STEP_PAYLOAD,
	STEP_PROGRAM,
	STEP_CANARY, /* these two stand outside the tree */
	STEP_PROBE,
};

enum step_state {
	STEP_IDLE,
	STEP_READY,
	STEP_RUNNING
};

struct step {
	enum step_kind kind;
	struct step *parent;
	const char *name;	 /* in messages and signatures */
	const char *prefix;	 /* of its metrics; may be empty */
	const char *pass, *fail; /* patterns; may be empty */
	const char *words; /* each argument as "a...", each variable as "e...", then an empty one */
	uint64_t repeat, timeout_ms, stall_ms, kill_after_ms;
	struct xid_set expected;

	enum step_state state;
	uint64_t rounds_done, started_at;
};

struct steps {
	size_t count, text_used;
	struct step list[JOB_STEPS];
	char text[JOB_TEXT];
};

void steps_clear(struct steps *steps);
/* Takes a STEP, ARG or ENV record. The first step is the root. Returns 0 or a negative errno. */
int steps_add(struct steps *steps, const struct record *record);
struct step *steps_find(struct steps *steps, enum step_kind kind);

void steps_start(struct steps *steps, uint64_t now);
/* A process to start, which then counts as running; or NULL. */
struct step *steps_take_ready(struct steps *steps, uint64_t now);
void steps_done(struct steps *steps, struct step *step, uint64_t now);
/* @step, or the group around it, if that is past its own deadline; or NULL. */
const struct step *step_overdue(const struct step *step, uint64_t now);
