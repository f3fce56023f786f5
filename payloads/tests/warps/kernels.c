#include "kernels.h"

#include "payloads/device/kernel.h"

KERNEL(uneven_sums)
{
	SHARED u32 sums[WARPS * WARP_LANES];
	u32 thread = thread_y() * block_width() + thread_x(), sum = args->in[thread];

	if (thread == args->deserter)
		return;
	for (u32 step = 0; step < thread / WARP_LANES; step++)
		sum += shuffle_xor(sum, 1U << step);
	sums[thread] = sum;
	barrier();
	args->out[thread] = sums[(thread + WARP_LANES) % (WARPS * WARP_LANES)];
}
