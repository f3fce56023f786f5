#include "payloads/lib/leak.h"

#include "payloads/lib/internal.h"

/* A driver may give memory back some time after it was freed. */
#define SETTLE_TIME SECOND

size_t device_free_bytes(void)
{
	size_t available, total;

	CU(cuMemGetInfo, &available, &total);
	return available;
}

size_t expect_no_leak(size_t before)
{
	size_t allowed = payload_param("leak_mib") * MIB, lost;
	uint64_t start = clock_ns();

	while ((lost = before - min_u64(before, device_free_bytes())) > allowed &&
	       clock_ns() - start < SETTLE_TIME)
		sleep_ns(SETTLE_TIME / 20);
	report_check();
	if (lost > allowed)
		report_failure(
			"reported", "leak",
			"device memory leaked: free memory fell by %.1f MiB, from %.1f to %.1f MiB",
			(double)lost / MIB, (double)before / MIB, (double)(before - lost) / MIB);
	return lost;
}
