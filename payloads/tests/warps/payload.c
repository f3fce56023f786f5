/* Warps that reach a barrier after different numbers of shuffles. */
#include "payloads/lib/payload.h"

#include "kernels.h"
#include "payloads/lib/draw.h"

#define THREADS (WARPS * WARP_LANES)

static void run(void)
{
	struct geometry block = { { 1, 1 }, { 16, THREADS / 16 } };
	uint32_t wanted[THREADS] = { 0 };
	struct buffer *in = buffer_on_device("in", sizeof(wanted));
	struct buffer *out = buffer_on_device("out", sizeof(wanted));
	const uint32_t *words = in->host;

	buffer_draw(in, NULL);
	for (uint32_t thread = 0; thread < THREADS; thread++) {
		uint32_t source = (thread + WARP_LANES) % THREADS, span = 1U << source / WARP_LANES;

		for (uint32_t i = 0; i < span; i++)
			wanted[thread] += words[source / span * span + i];
	}
	LAUNCH(stream_default(), uneven_sums, block, out->device, in->device,
	       payload_param("deserter"));
	context_sync();
	expect_equal(out, "uneven_sums", wanted);
}

const struct payload_def payload_def = {
	.name = "warps",
	.summary = "Shuffles and a barrier in one kernel",
	.params = PARAMS({ "deserter", "A thread that takes no part; for softgpu only",
			   .full = THREADS, .small = THREADS, .max = THREADS }),
	.run = run,
};
