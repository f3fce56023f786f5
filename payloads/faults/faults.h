/*
 * libfaults: a libcuda that wraps another and breaks it on purpose.
 *
 * It knows only what a driver would: handles, kernel names and parameters. It stalls a stream with
 * a *gate*, a stream wait for a word that it alone can write, which is harmless to a real GPU. A
 * call that no file here defines is passed straight on.
 */
#pragma once

#include "payloads/cuda/driver.h"
#include "protocol/fault.h"

#define X(name, symbol, traits, parameters, arguments) DRIVER_EXPORT CUresult symbol parameters;
DRIVER_CALLS(X)
#undef X

#define FAULTS_MAX 32

/* What has been done to a stream. */
struct stream_state {
	CUstream handle;
	const char *last_kernel;
	uint32_t captured_faults; /* a bit for each fault that the graph's replays will meet */
	uint32_t gate_value;	  /* what its latest gate waits for */
	bool capturing;
	bool gate_due; /* whatever would show a completion gets a gate before it */
	bool gate_opens_on_launch;
	bool held; /* its kernels are behind a gate, and everything else overtakes them */
	bool timer_running;
	bool wakeups_lost;
};

/* A launch, a graph's replay or a stream write, as the faults leave it. */
struct strike {
	struct stream_state *stream;
	const char *kernel;
	CUresult result;
	bool dropped;
	bool corrupted;
};

enum target {
	TARGET_NOTHING,
	TARGET_SUBMISSION, /* a launch, or each replay of a graph that holds it */
	TARGET_KERNEL,	   /* a launch, which takes the damage into a graph that captures it */
	TARGET_WRITE,
};

struct effect {
	const char *name;
	void (*strike)(struct strike *strike);
	enum target target;
	bool uses_gates;
};

/* setup.c */
extern struct driver real;

_Noreturn void faults_abort(const char *what, const char *why);
/* Stops the process if the driver refuses what a fault needs: it must never pass unstruck. */
#define MUST(name, ...) \
	(real.name(__VA_ARGS__) ? faults_abort(#name, "the driver refused") : (void)0)

bool fault_in_force(const char *name);
bool faults_use_gates(void);
/* A bit for each fault on @target whose `kernel` option takes in @kernel. */
uint32_t faults_matching(enum target target, const char *kernel);
/* Counts one more match for each of @faults, and applies those that are due. */
void faults_strike(uint32_t faults, struct strike *strike);

/* effects.c */
const struct effect *effect_find(const char *name);
bool gpu_is_wedged(void);

/* handles.c */
void handle_set(const void *handle, uintptr_t value);
/* 0 if it was never set. */
uintptr_t handle_get(const void *handle);

/* gate.c */
struct stream_state *stream_state(CUstream handle);
void gates_create(void);
void gates_destroy(void);
void gate_close(struct stream_state *stream);
void gate_open(struct stream_state *stream);
void stream_hold(struct stream_state *stream);
/* Called ahead of whatever would show a completion. Returns the stream to do that on. */
CUstream stream_observe(CUstream handle);
/* The same, for all streams. Returns whether any is held: then wait only for *@bypass. */
bool context_observe(CUstream *bypass);
bool context_wakeups_lost(void);

/* wait.c */
_Noreturn void sleep_for_ever(void);

/* mapping.c */
bool host_memory_was_mapped(void);
/* The address that @address stands for, if it is in a shadow. */
CUdeviceptr shadow_bypass(CUdeviceptr address);
/* Copies the shadows back if @result tells of a completion, and returns it. */
CUresult shadows_flush(CUresult result);
