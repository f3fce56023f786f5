#include "kernels.h"

#include "payloads/device/kernel.h"

KERNEL(ticker)
{
	spend_ns(marks, args->duration_ns, 0);
	*args->out = args->value;
}

KERNEL(victim)
{
	*args->out = args->value;
}

KERNEL(busy)
{
	*args->out = args->value;
}
