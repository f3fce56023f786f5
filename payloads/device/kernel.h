/*
 * What a payload's kernels.c includes. That file is compiled twice: by clang to PTX, and as plain C
 * for softgpu. Both forms have:
 *
 *	thread_x() thread_y() thread_z() block_x() block_y() block_z()
 *	block_width() block_height() block_depth() grid_width() grid_height() grid_depth()
 *	SHARED		the storage class of a block's shared memory
 *	barrier()	waits for the whole block
 *	shuffle_xor(word, lane_mask)	the word of lane (own ^ lane_mask); a whole warp calls it
 *	atomic_add(), atomic_or(), fence_system(), device_ns()
 *	relax()		belongs in each turn of a waiting loop
 */
#pragma once

#include "payloads/device/abi.h"
#include "payloads/device/math.h"

/* A file whose kernels the payload loads by itself defines this as 1. lib/module.h has more. */
#ifndef OWN_MODULE
#define OWN_MODULE 0
#endif

#ifdef __CUDA__
#include "payloads/device/ptx.h"
#else
#include "payloads/device/cpu.h"
#endif

DEVICE u32 is_first_thread(void)
{
	return !(thread_x() | thread_y() | thread_z());
}

DEVICE u32 is_first_block(void)
{
	return !(block_x() | block_y() | block_z());
}

DEVICE u32 launch_number(const struct launch_marks *marks)
{
	return marks->replayed ? *(volatile u32 *)&marks->counters->launches + 1 : marks->number;
}

/* One thread of each block calls this, with marks on or off. It needs no fence. */
DEVICE void tally_block(const struct launch_marks *marks)
{
	if (marks->tally && is_first_block())
		atomic_add(marks->tally, marks->tally_step);
}

DEVICE void mark_block_in(const struct launch_marks *marks, u32 number)
{
	if (is_first_block())
		marks->host->started = number;
}

/* Each block takes a ticket as it leaves, and the last one marks the launch as finished. */
DEVICE void mark_block_out(const struct launch_marks *marks, u32 number)
{
	u32 blocks = grid_width() * grid_height() * grid_depth();

	if (blocks > 1) {
		if (atomic_add(&marks->counters->blocks_out, 1) != blocks - 1)
			return;
		marks->counters->blocks_out = 0;
	}
	marks->counters->launches = number;
	marks->host->finished = number;
}

/* Defines a kernel. Its body sees `args`, and `marks` to pass to tick() or spend_ns(). */
#define KERNEL(name)                                                                               \
	DEVICE void name##_body(const struct name##_args *args, const struct launch_marks *marks); \
	KERNEL_ENTRY(name)                                                                         \
	DEVICE void name##_body(const struct name##_args *args, const struct launch_marks *marks)

DEVICE u32 global_x(void)
{
	return block_x() * block_width() + thread_x();
}

DEVICE float shuffle_xor_float(float value, u32 lane_mask)
{
	return float_from_bits(shuffle_xor(float_bits(value), lane_mask));
}

/* Tells the agent that a long kernel is getting on. One thread calls it, a few times a second. */
DEVICE void tick(const struct launch_marks *marks)
{
	if (!marks->host)
		return;
	marks->host->ticks = marks->host->ticks + 1;
	fence_system();
}

/*
 * Ticks until @duration has passed, or *@stop, if given, is set. The GPU's timer is unspecified
 * after a JIT to another target, so a count bounds the loop too: no turn is under 4 ns, nor
 * under 256 ns if it reads host memory.
 */
DEVICE void spend_ns(const struct launch_marks *marks, u64 duration, const volatile u32 *stop)
{
	const u64 tick_period = 10000000;
	u64 start = device_ns(), next_tick = 0;

	for (u64 turns = stop ? duration / 256 : duration / 4; turns; turns--) {
		u64 spent = device_ns() - start;

		if (spent >= duration || (stop && *stop))
			return;
		if (spent >= next_tick) {
			tick(marks);
			next_tick = spent + tick_period;
		}
		relax();
	}
}

#if !OWN_MODULE
KERNEL(nudge)
{
}
#endif
