#include "payloads/lib/latency.h"

#include "protocol/util.h"

/* Each doubling is cut into LATENCY_STEPS buckets. */
static unsigned int bucket_of(uint64_t duration)
{
	unsigned int shift = 0;

	while (duration >> shift >= 2 * LATENCY_STEPS)
		shift++;
	return shift * LATENCY_STEPS + (duration >> shift);
}

static uint64_t bucket_top(unsigned int bucket)
{
	unsigned int shift = bucket < LATENCY_STEPS ? 0 : bucket / LATENCY_STEPS - 1;

	return ((uint64_t)(bucket - shift * LATENCY_STEPS + 1) << shift) - 1;
}

void latency_add(struct latency *latency, uint64_t duration)
{
	latency->count++;
	latency->max = max_u64(latency->max, duration);
	latency->buckets[bucket_of(duration)]++;
}

uint64_t latency_quantile(const struct latency *latency, double share)
{
	uint64_t below = 0;

	for (unsigned int bucket = 0; bucket < bucket_of(latency->max); bucket++) {
		below += latency->buckets[bucket];
		if ((double)below >= share * (double)latency->count)
			return bucket_top(bucket);
	}
	return latency->max;
}
