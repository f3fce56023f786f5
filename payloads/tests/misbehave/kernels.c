#include "kernels.h"

#include "payloads/device/kernel.h"
#include "payloads/device/pattern.h"

KERNEL(fill)
{
	for (int i = args->first; i < args->end; i++)
		args->out[i] = pattern_word(args->stamp, i) ^ (i == args->odd ? args->flip : 0);
}
