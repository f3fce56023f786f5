/*
 * Completions, each one verified. A kernel stamps mapped memory, and the host checks it the moment
 * that it learns of the completion, before any other driver call.
 *
 * A round has `depth` launches on each of its streams. Rounds take turns at two banks of slots, so
 * that the next round's bank is poisoned while the GPU works on this one's.
 */
#include "payloads/lib/payload.h"

#include <stdlib.h>

#include "modes.h"

#define BANKS 2
#define BASE_BYTES (4 * KIB)

enum shape_id {
	SINGLE,
	DEEP,
	WIDE,
	LARGE,
	IDLE,
	SHAPES,
};

struct shape {
	size_t depth, lanes, bytes;
	uint64_t gap_ns;
	uint64_t rounds;
};

struct trial {
	const struct mode *mode;
	struct shape shape;
	size_t width; /* slots in a bank */
	uint64_t completions;
	uint64_t lap_start;
	struct latency latency; /* of whole rounds */
	struct slot slots[BANKS * LANES_MAX * DEPTH_MAX];
};

static const char *const mode_names[] = { MODES(MODE_NAME) NULL };
static const char *const shape_names[] = { "single", "deep", "wide", "large", "idle", NULL };

static struct stream *streams[LANES_MAX], *partners[LANES_MAX];
static struct buffer *outputs, *staging, *stamps;
static uint64_t completions;

/* Each shape changes one thing in the first, and makes fewer launches. */
static struct shape shape_of(enum shape_id id)
{
	static const unsigned int thinning[SHAPES] = { 1, 2, 2, 200, 1000 };
	struct shape shape = {
		.depth = id == DEEP ? payload_param("depth") : 1,
		.lanes = id == WIDE ? payload_param("streams") : 1,
		.bytes = id == LARGE ? payload_param("kib") * KIB : BASE_BYTES,
		.gap_ns = id == IDLE ? payload_param("gap_us") * MICROSECOND : 0,
	};

	shape.rounds = max_u64(payload_param("rounds") / thinning[id] / shape.depth / shape.lanes,
			       id == SINGLE ? 1 : BANKS);
	return shape;
}

static void submit_bank(const struct trial *t, struct slot *bank)
{
	for (struct slot *slot = bank; slot < bank + t->width; slot++)
		t->mode->submit(slot);
}

static void renew_bank(const struct trial *t, struct slot *bank)
{
	for (struct slot *slot = bank; slot < bank + t->width; slot++) {
		slot->stamp = payload_random();
		buffer_poison(&slot->out);
	}
}

static void verify_bank(struct trial *t, struct slot *bank)
{
	for (size_t i = 0; i < t->width; i++) {
		if (i < t->shape.lanes || !t->mode->awaits_lane)
			t->mode->await(&bank[i]);
		expect_pattern(&bank[i].out, "stamp", bank[i].stamp);
	}
	t->completions += t->width;
}

static void release_lanes(void *trial)
{
	const struct trial *t = trial;

	for (size_t i = 0; t->mode->release && i < t->shape.lanes; i++)
		t->mode->release(t->slots[i].lane);
}

static void end_lap(struct trial *t)
{
	uint64_t now = clock_ns();

	latency_add(&t->latency, now - t->lap_start);
	t->lap_start = now;
}

static struct slot *bank_of(struct trial *t, uint64_t round)
{
	return &t->slots[round % BANKS * t->width];
}

static void run_rounds_apart(struct trial *t)
{
	for (uint64_t round = 0; round < t->shape.rounds && !payload_failed(); round++) {
		if (t->shape.gap_ns)
			sleep_ns(t->shape.gap_ns >> round % 4);
		t->lap_start = clock_ns();
		submit_bank(t, bank_of(t, round));
		renew_bank(t, bank_of(t, round + 1));
		verify_bank(t, bank_of(t, round));
		end_lap(t);
	}
}

/* These are timed from launch to launch, so that the clock delays none. */
static void run_rounds_at_once(struct trial *t)
{
	for (uint64_t round = 0; round < t->shape.rounds && !payload_failed(); round++) {
		submit_bank(t, bank_of(t, round));
		if (round)
			end_lap(t);
		else
			t->lap_start = clock_ns();
		renew_bank(t, bank_of(t, round + 1));
		verify_bank(t, bank_of(t, round));
	}
}

/* Slots go round the lanes, so a bank starts with the first launch of each. */
static void prepare_slots(struct trial *t, struct lane *lanes)
{
	size_t bytes = t->shape.bytes;

	for (size_t i = 0; i < BANKS * t->width; i++) {
		struct slot *slot = &t->slots[i];

		slot->lane = &lanes[i % t->shape.lanes];
		slot->out = buffer_slice(outputs, i * bytes, bytes);
		slot->stamp_in_memory =
			buffer_slice(stamps, i * sizeof(uint32_t), sizeof(uint32_t));
		if (t->mode->uses_staging)
			slot->staging = buffer_slice(staging, i * bytes, bytes);
		if (t->mode->prepare)
			t->mode->prepare(slot);
	}
}

static void report_trial(const struct trial *t, int mode, enum shape_id shape, uint64_t duration)
{
	static const struct {
		const char *name;
		double share;
	} quantiles[] = { { "p50", 0.5 }, { "p99", 0.99 }, { "p999", 0.999 }, { "max", 1 } };
	const char *prefix = mode_names[mode];
	uint64_t rate = (double)t->completions * SECOND / (double)duration;

	if (shape == IDLE) {
		report_metric((double)latency_quantile(&t->latency, 0.5) / MICROSECOND,
			      BETTER_LOWER, "%s.idle.p50_us", prefix);
	} else if (shape != SINGLE) {
		report_metric(rate, BETTER_HIGHER, "%s.%s.per_second", prefix, shape_names[shape]);
	} else {
		report_metric(rate, BETTER_HIGHER, "%s.per_second", prefix);
		for (size_t i = 0; i < ARRAY_SIZE(quantiles); i++)
			report_metric((double)latency_quantile(&t->latency, quantiles[i].share) /
					      MICROSECOND,
				      BETTER_LOWER, "%s.%s_us", prefix, quantiles[i].name);
	}
}

static void run_trial(int mode, enum shape_id shape)
{
	struct trial *t = payload_alloc(sizeof(*t));
	struct lane lanes[LANES_MAX] = { 0 };
	uint64_t start;

	t->mode = modes[mode];
	t->shape = shape_of(shape);
	t->width = t->shape.lanes * t->shape.depth;
	for (size_t i = 0; i < t->shape.lanes; i++) {
		if (!streams[i])
			streams[i] = stream_create(CU_STREAM_NON_BLOCKING);
		lanes[i] = (struct lane){ streams[i], partners[i] };
	}
	prepare_slots(t, lanes);
	context_sync();
	expect_set_release(release_lanes, t);

	start = clock_ns();
	renew_bank(t, bank_of(t, 0));
	if (t->shape.gap_ns || t->shape.rounds == 1)
		run_rounds_apart(t);
	else
		run_rounds_at_once(t);
	if (!payload_failed())
		report_trial(t, mode, shape, clock_ns() - start);
	completions += t->completions;
	context_sync();
	for (size_t i = 0; i < t->shape.lanes; i++)
		partners[i] = lanes[i].partner;
	expect_set_release(NULL, NULL);
	free(t);
}

static bool wanted(enum shape_id shape)
{
	return payload_param("shape") >> shape & 1;
}

static void allocate(void)
{
	size_t bytes = 0;

	for (enum shape_id id = SINGLE; id < SHAPES; id++) {
		struct shape shape = shape_of(id);

		if (wanted(id))
			bytes = max_u64(bytes, BANKS * shape.lanes * shape.depth * shape.bytes);
	}
	outputs = buffer_mapped("the stamped buffer", bytes);
	staging = buffer_on_device("the staging buffer", bytes);
	stamps = buffer_mapped("the stamps", BANKS * LANES_MAX * DEPTH_MAX * sizeof(uint32_t));
}

static void run(void)
{
	if (!payload_has("mapped-memory") || !payload_has("streams"))
		return;
	allocate();
	for (int mode = -1; payload_next_mode(&mode);) {
		if (modes[mode]->feature && !payload_has(modes[mode]->feature))
			continue;
		for (enum shape_id shape = SINGLE; shape < SHAPES && !payload_failed(); shape++)
			if (wanted(shape))
				run_trial(mode, shape);
	}
	report_metric(completions, BETTER_NONE, "completions");
}

const struct payload_def payload_def = {
	.name = "release-stress",
	.summary = "Completions by every path, each checked the moment that it is seen",
	.params = PARAMS(
		{ "mode", "How the host learns of a completion", .choices = mode_names,
		  .list = true },
		{ "shape",
		  "One 4 KiB launch at a time, or with depth, streams, kib or gap_us applied",
		  .choices = shape_names, .list = true },
		{ "rounds", "Launches in each mode's single shape; the other shapes make fewer",
		  .full = 8000, .small = 24, .min = 1, .max = UINT32_MAX },
		{ "depth", "Launches queued at once in the deep shape", .full = 16, .small = 4,
		  .min = 1, .max = DEPTH_MAX },
		{ "streams", "Streams in the wide shape", .full = 4, .small = 2, .min = 1,
		  .max = LANES_MAX },
		{ "kib", "Buffer size in the large shape", .full = 1024, .small = 32, .min = 1,
		  .max = 65536 },
		{ "gap_us", "The longest pause before a launch in the idle shape", .full = 10000,
		  .small = 500, .min = 1, .max = 60000000 }),
	.run = run,
};
