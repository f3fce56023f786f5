#include <malloc.h>
#include <stdlib.h>
#include <string.h>

#include "generator.h"
#include "protocol/payload.h"
#include "runner.h"
#include "script-file.h"

/* A kernel's own shared memory counts towards the device's limit. */
#define SHARED_SPARE KIB

struct totals {
	uint64_t scripts, operations, checked_ns, unchecked_ns;
};

static uint32_t features_among(uint32_t wanted)
{
	uint32_t features = 0;

	for (uint32_t i = 0; i < SCRIPT_FEATURES; i++)
		if (wanted >> i & 1 && payload_has(script_feature_names[i]))
			features |= 1U << i;
	return features;
}

static void note_what_was_not_compared(void)
{
	if (runner.empty_check)
		report_note(
			"the check at line %u compares nothing, since its bytes are unknown; first store, fill or launch to them or their source",
			runner.empty_check);
	if (!runner.has_compared)
		report_note("no result was compared: this shows only that the calls return");
}

static void run_file(const char *path)
{
	struct script script = { 0 };
	uint32_t needs = 0;

	script_file_read(path, &script);
	for (size_t i = 0; i < script.count; i++)
		needs |= script_call_needs(&script.calls[i]);
	if (features_among(needs) == needs) {
		runner_open(needs);
		runner_run(&script, payload_random());
		note_what_was_not_compared();
		/* Even a script with no work has shown that its calls return, and without error. */
		report_check();
	}
	script_free(&script);
}

static struct generator_limits find_limits(void)
{
	struct generator_limits limits = { features_among(~0U), .small = payload_small() };

	if (limits.features & NEEDS_SHARED)
		limits.shared_bytes =
			min_u64(227 * KIB,
				payload_attribute(
					CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)) -
			SHARED_SPARE;
	return limits;
}

/* The same calls, with no model of their bytes, no comparison, no marks and no record of work. */
static uint64_t time_unchecked(const struct script *script)
{
	uint64_t start = clock_ns();

	runner.unchecked = true;
	call_set_patient(true);
	runner_run(script, 0);
	call_set_patient(false);
	runner.unchecked = false;
	return clock_ns() - start;
}

static void run_next(struct generator *generator, struct totals *totals)
{
	static struct script script;
	uint64_t start = clock_ns(), before = runner.operations;

	generator_next(generator, &script);
	failure_file_add(&script);
	runner_run(&script, payload_random());
	totals->scripts++;
	totals->operations += runner.operations - before;
	totals->checked_ns += clock_ns() - start;
	if (payload_param("compare"))
		totals->unchecked_ns += time_unchecked(&script);
}

static void report_coverage(const struct coverage *coverage, const struct totals *totals)
{
	uint32_t verbs = 0;

	for (enum script_verb verb = 0; verb < SCRIPT_VERBS; verb++) {
		verbs += coverage->calls[verb] > 0;
		report_metric((double)coverage->calls[verb], BETTER_NONE, "calls.%s",
			      script_verb_word(verb));
	}
	report_metric((double)totals->operations, BETTER_NONE, "operations");
	report_metric((double)totals->operations * SECOND / (double)totals->checked_ns, BETTER_NONE,
		      "operations_per_s");
	if (totals->unchecked_ns)
		report_metric((double)totals->unchecked_ns / (double)totals->checked_ns,
			      BETTER_NONE, "of_unchecked_rate");
	report_metric(coverage->pair_count, BETTER_NONE, "pairs");
	report_metric(coverage->triple_count, BETTER_NONE, "triples");
	report_metric((double)coverage->deepest, BETTER_NONE, "deepest_queue");
	report_note(
		"%lu operations in %lu scripts: %u of %d kinds of call, in %u different pairs and %u triples; the deepest queue had %lu",
		totals->operations, totals->scripts, verbs, SCRIPT_VERBS, coverage->pair_count,
		coverage->triple_count, coverage->deepest);
}

static void explore(void)
{
	struct generator *generator = payload_alloc(sizeof(*generator));
	uint64_t end = clock_ns() + payload_param("seconds") * SECOND / payload_param("steps");
	uint64_t most = payload_param("operations") ?: UINT64_MAX;
	struct totals totals = { 0 };

	/* The model's buffers come and go by the thousand, and fresh pages are slow in a guest. */
	mallopt(M_MMAP_THRESHOLD, 32 * MIB);
	mallopt(M_TRIM_THRESHOLD, 128 * MIB);
	generator_init(generator, payload_random(), find_limits());
	runner_open(generator->limits.features);
	do
		run_next(generator, &totals);
	while (clock_ns() < end && totals.operations < most);
	report_coverage(&generator->coverage, &totals);
	free(generator);
}

static void run(void)
{
	const char *path = getenv(PAYLOAD_SCRIPT_ENV);

	if (path)
		run_file(path);
	else
		explore();
}

const struct payload_def payload_def = {
	.name = PAYLOAD_OF_SCRIPTS,
	.summary = "Orders of calls that no scenario has, each checked against a model",
	.params = PARAMS({ "seconds", "How long to invent and run scripts", .full = 3, .small = 1,
			   .max = 86400 },
			 { "steps", "How many steps share that time", .full = 1, .small = 1,
			   .min = 1, .max = 1000 },
			 { "operations",
			   "End a step sooner, after this many driver calls; 0 for no limit",
			   .max = UINT32_MAX },
			 { "compare", "1 runs each script again unchecked, to time the checking",
			   .max = 1 }),
	.run = run,
	.uncounted = true,
};
