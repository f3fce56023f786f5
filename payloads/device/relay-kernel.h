/* Defines the kernel of relay.h. */
#pragma once

#include "payloads/device/kernel.h"
#include "payloads/device/relay.h"

KERNEL(relay)
{
	u32 i = global_x();

	if (!i && args->delay_ns)
		spend_ns(marks, args->delay_ns, 0);
	if (i < args->count)
		args->out[i] = args->in[i] + args->addend;
}
