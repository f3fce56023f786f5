#include "kernels.h"

#include "payloads/device/kernel.h"
#include "payloads/device/pattern.h"

typedef u32 quad __attribute__((vector_size(16)));

KERNEL(stamp)
{
	u32 stamp = args->stamp, i = global_x();

	/* Without `volatile`, clang chooses between two addresses, and needs a stack for that. */
	if (args->stamp_in_memory)
		stamp = *(const volatile u32 *)args->stamp_in_memory;
	if (i < args->quads)
		((quad *)args->out)[i] =
			(quad){ pattern_word(stamp, 4 * i), pattern_word(stamp, 4 * i + 1),
				pattern_word(stamp, 4 * i + 2), pattern_word(stamp, 4 * i + 3) };
}
