/*
 * Running a call script against the driver, beside the model that knows what it should leave.
 *
 * Each line is a step: the model moves on, the recorder is told, the call is made, and whatever the
 * call has proved complete is marked as seen. Only `check` lines and the closing calls look at
 * results, so the driver gets the script's calls and no others.
 */
#pragma once

#include "payloads/lib/internal.h"
#include "protocol/script/contents.h"

#define COPY_ALLOWANCE_US(bytes) ((bytes)*UINT64_C(1000) / SLOWEST_BYTES_PER_MS)

struct step {
	const struct script_call *call;
	size_t index;
	struct script_effect effect;
	/* These are as they stood before the call. */
	const char *driver_call;
	uint32_t bytes;
	enum script_memory to_memory, from_memory;

	struct stream *lane; /* the recorder's stream for its work, or for what it waits for */
	uint64_t awaited[SCRIPT_LANES]; /* by lane: the recorder's operations that it waits for */
};

struct allocation {
	CUdeviceptr device; /* 0 for pageable memory */
	char *host;	    /* NULL for the device's memory */
	size_t bytes;	    /* as rounded up to whole pages */
};

struct runner {
	const struct script *script;
	size_t section; /* the index after the last `reset` or `new-context` */
	uint32_t needs;
	bool unchecked; /* there is no model of contents, comparison, mark or recorded work */
	uint32_t contexts;
	uint64_t operations;  /* driver calls that the scripts have asked for */
	bool has_compared;    /* some bytes, or a count of runs */
	uint32_t empty_check; /* the first `check` line that had only unknown bytes, or 0 */
	struct script_order order;
	struct script_contents contents;
	CUstream streams[SCRIPT_PER_THREAD_STREAM + 1];
	CUevent events[SCRIPT_EVENTS + 1];
	bool event_sleeps[SCRIPT_EVENTS + 1];
	CUgraphExec graphs[SCRIPT_GRAPHS + 1];
	struct allocation buffers[SCRIPT_BUFFERS + 1];
	CUdeviceptr words;
};

extern struct runner runner;

static inline char *host_address(struct script_place place)
{
	return place.buffer ? runner.buffers[place.buffer].host + place.offset : NULL;
}

static inline CUdeviceptr gpu_address(struct script_place place)
{
	return place.buffer ? runner.buffers[place.buffer].device + place.offset : 0;
}

static inline uint32_t step_stamp(const struct step *step)
{
	return script_stamp(runner.contents.salt, step->index);
}

/* runner.c */
/* Gets the open context ready for scripts that use the features in @needs. */
void runner_open(uint32_t needs);
/* Runs a legal script. A failure ends the process. */
void runner_run(const struct script *script, uint64_t salt);

/* turns.c */
/*
 * Has each line's thread call @take with its index, in order. @take calls turn_pass() as soon as
 * the next line may begin.
 */
void turns_run(const struct script *script, void (*take)(size_t index));
void turn_pass(void);

/* lanes.c */
void lanes_open(void);
void lanes_forget_stream(CUstream handle);
/* Fills in the step's lane and what it waits for, and records the joins that its work implies. */
void lane_begin(struct step *step);
/* Starts the entry of the step's next operation, which lane_submit() publishes. */
struct recorder_op *lane_prepare(const struct step *step, enum recorder_op_kind kind,
				 const char *name, uint64_t allowance_us);
void lane_submit(const struct step *step);
void lanes_await(const struct step *step);
void lanes_see(const struct step *step);
/* Marks as seen all that the model says the host has learnt. */
void lanes_see_known(void);

/* holds.c */
#define GATE_WORD 0 /* the recorder's words after it are the script's */

/* Returns the value for a stream to wait for, which the gate has within the step's time. */
uint32_t hold_begin(const struct step *step);
void holds_release(void);
/* Fails if work has been seen complete behind a gate that is still shut. */
void holds_check(void);

/* other-context.c */
extern struct other_context {
	CUcontext handle; /* NULL until it is first entered */
	CUfunction function;
	CUdeviceptr counts;
} other_context;

void other_context_enter(void);
void other_context_leave(void);

/* counts.c */
/* What a callback does. @runs goes up when it has. */
struct callback_job {
	void *to;
	const void *from;
	uint32_t bytes, stamp, us, runs;
};

/* Makes room for a script's counts. With @is_new, the context has none yet. */
void counts_prepare(size_t calls, bool is_new);
uint32_t *count_on_device(const struct step *step);
struct callback_job *callback_job(size_t index);
/* With all work complete: fails unless each line before @end has run as often as it should. */
void counts_check(size_t end);
/* Those counts are where the next script starts from. */
void counts_accept(size_t end);

/* checks.c */
void check_perform(const struct step *step);
/* Reading device memory is also a wait, on which later lines rely. This reads one byte. */
void check_only_wait(const struct step *step);
/* Counts a result that was as the model has it. */
void check_passed(void);

/* failures.c */
/* Turns of a loop that looks again at something wrong, which may only be late. */
bool second_look(uint64_t *since);
/* The kernel or driver call of the line at @index, as signatures have it. */
const char *line_subject(const struct script_order *order, const struct script_call *call);
/* Reports that the line @call, whose subject is @subject, has done @what. Ends the process. */
PRINTF(4, 5)
_Noreturn void line_fail(const char *kind, const char *subject, const struct script_call *call,
			 const char *what, ...);

/* functions.c */
void functions_reset(void);
void functions_load(void);
/* The kernel of a launch, set up for its shared memory. */
CUfunction function_for(const struct script_call *launch);
const struct kernel *kernel_of(const struct script_call *launch);

/* Each of these makes the driver calls of a step. */
void memory_perform(const struct step *step);
void object_perform(const struct step *step);
void work_perform(const struct step *step);
void wait_perform(const struct step *step);
