/*
 * A request is all that a command was asked to run. Every command makes one in the same way, from
 * layers: a matrix file, flags, or the choice of one case. Later layers override earlier ones,
 *except that hooks, log patterns and files of known failures add up. The journal keeps the layers,
 *so `resume` loads them again and `repro` adds its own.
 *
 *	{ "folder": ..., "file": "nightly.json" }
 *	{ "folder": ..., "adds": true, "flags": { "on": ["demo"], "stall": "2s" } }
 *	{ "only": { "guest": ..., "scenario": ..., "params": ..., "arm": ..., "seed": ... } }
 *	{ "folder": ..., "scripts": true, "flags": ... }	nothing but its scenarios run
 *	{ "no_hooks": true }	drops the hooks of the layers before it
 *	{ "received": true }	comes first, if the rest is someone else's: loading it runs nothing
 *
 * "only" may also list, under "earlier", cases of that form to run first on the same boot.
 * Release 0.1.0 wrote no "adds". In its layers, every flag replaces what came before.
 */
#pragma once

#include "host-runner/config/expect.h"
#include "host-runner/config/guest.h"
#include "host-runner/config/scenario.h"

#define DEFAULT_TIMEOUT_MS 600000
#define DEFAULT_STALL_MS 10000
#define CASES_MAX 1000000

/* Each is a list of struct command, to be run in order. */
struct hooks {
	GPtrArray *setup, *teardown, *before_case, *on_failure, *recover;
};

/* A request with no arms has one all the same, with no name. */
struct arm {
	const char *name;
	GPtrArray *setup, *teardown, *identify; /* of struct command */
	GPtrArray *faults, *params;
	struct deferred *overrides;
	GPtrArray *guests; /* with its overrides, in the same order for each arm */
};

struct request {
	struct inputs *inputs;
	cJSON *layers;

	GPtrArray *scenarios, *arms;
	GPtrArray *gpus;       /* each entry is an array of struct gpu, for one guest */
	GPtrArray *param_sets; /* of settings */
	GPtrArray *settings, *faults, *exclusions, *known_failures;
	GPtrArray *during;	       /* of struct host_step; each set of parameters names one */
	GPtrArray *neighbours, *parts; /* see neighbours.h */
	struct hooks hooks;
	GPtrArray *log_fail, *log_ignore;
	const char *uri, *fresh, *signature;
	uint64_t repeat, seed, jobs, shard, shards;
	uint64_t timeout_ms, stall_ms, late_xid_ms, hook_timeout_ms, budget_ms, guest_budget_ms,
		gpu_wait_ms;
	double rate, failure_margin, metric_margin;
	bool softgpu, together, until_fail, keep, dump, bisect, verbose;
	bool until_decided;
	bool is_attempt; /* at shrinking a script: only verdicts matter, so a hang is not nudged */
	const struct failure *sought; /* if not NULL, until_fail waits for one that is the same */
	const char *require;
	GPtrArray *metrics; /* globs for those that count in an A/B run */
	uint64_t more;	    /* rounds that `resume` is to add */
	const cJSON *only;
	GPtrArray *chosen, *skipped;   /* the globs of --only and --skip */
	struct deferred *failed_cells; /* of --failed-in: each has a guest, scenario and params */
	GPtrArray *labels;	       /* settings */
	const cJSON *file;	       /* its matrix file, or NULL */
	const cJSON *baselines;	       /* the folders that its reports are held against, or NULL */
	GPtrArray *warnings;	       /* of strings: what is doubtful in it */
	bool reseeded; /* a seed was given after the case was chosen, and stands in for its own */

	/* Only while it is being loaded. */
	GPtrArray *guest_entries, *scenario_entries;
	GPtrArray *common_scenarios; /* those that are not only a neighbour's */
	GPtrArray *axes;	     /* of struct axis */
	GPtrArray *lacks;	     /* each entry is an array of features */
	struct deferred *program, *gpu_entries;
	GPtrArray *arm_a, *arm_b, *expect_files;
	bool arms_lose_hooks;
};

extern const struct field request_fields[], arm_fields[];

/* @name and @setup may be NULL. */
struct arm *arm_new(struct inputs *inputs, const char *name, GPtrArray *setup);

/* Appends a layer whose paths are relative to the current folder. */
cJSON *layer_append(cJSON *layers);
/* Takes @layers and @inputs, even if it fails. */
struct request *request_load(cJSON *layers, struct inputs *inputs, GError **error);
void request_free(struct request *request);
typedef struct request Request;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Request, request_free)

/* Checks what no one file or flag can show wrong by itself. */
bool request_check(const struct request *request, GError **error);
/* Those of its first arm. Every arm has the same names, in the same order. */
const GPtrArray *request_guests(const struct request *request);
bool request_compares(const struct request *request);
/* Whether a step or --during saves or migrates a guest. */
bool request_replaces_qemu(const struct request *request);
/* Its entries of `during`, and the host steps of all its scenarios. */
GPtrArray *request_host_steps(const struct request *request);
bool request_simulates(const struct request *request, const struct guest *guest);
/* An arm's own faults, or else the request's. */
const GPtrArray *request_faults(const struct request *request, const struct arm *arm);
