/* A histogram of durations in fixed memory, good to 1 part in 64. Start it zeroed. */
#pragma once

#include <stdint.h>

#define LATENCY_STEPS 64

struct latency {
	uint64_t count;
	uint64_t max;
	uint64_t buckets[64 * LATENCY_STEPS];
};

void latency_add(struct latency *latency, uint64_t duration);
/* The least duration that @share of those added do not exceed. */
uint64_t latency_quantile(const struct latency *latency, double share);
