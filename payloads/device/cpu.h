/* The primitives of kernel.h, for softgpu. One CPU thread runs a whole block at a time. */
#pragma once

#include "payloads/compat/clock.h"

static __thread struct cpu_block *cpu_block;

#define SHARED static __thread

#define thread_x() (cpu_block->thread.x)
#define thread_y() (cpu_block->thread.y)
#define thread_z() (cpu_block->z.thread)
#define block_x() (cpu_block->block.x)
#define block_y() (cpu_block->block.y)
#define block_z() (cpu_block->z.block)
#define block_width() (cpu_block->block_size.x)
#define block_height() (cpu_block->block_size.y)
#define block_depth() (cpu_block->z.block_size)
#define grid_width() (cpu_block->grid_size.x)
#define grid_height() (cpu_block->grid_size.y)
#define grid_depth() (cpu_block->z.grid_size)

#define barrier() cpu_block->barrier(cpu_block)
#define shuffle_xor(word, lane_mask) cpu_block->shuffle(cpu_block, word, lane_mask)
#define fence_system() __atomic_thread_fence(__ATOMIC_SEQ_CST)
#define atomic_add(word, value) __atomic_fetch_add(word, value, __ATOMIC_RELAXED)
#define atomic_or(word, bits) __atomic_fetch_or(word, bits, __ATOMIC_RELAXED)
#define relax() sleep_ns(200 * MICROSECOND)
#define device_ns() clock_ns()

DEVICE u32 launch_number(const struct launch_marks *marks);
DEVICE void tally_block(const struct launch_marks *marks);
DEVICE void mark_block_in(const struct launch_marks *marks, u32 number);
DEVICE void mark_block_out(const struct launch_marks *marks, u32 number);

static void cpu_enter_block(struct cpu_block *block, const struct launch_marks *marks)
{
	cpu_block = block;
	tally_block(marks);
	if (marks->host)
		mark_block_in(marks, launch_number(marks));
}

static void cpu_leave_block(const struct launch_marks *marks)
{
	if (marks->host)
		mark_block_out(marks, launch_number(marks));
}

#define KERNEL_ENTRY(id)                                                                   \
	_Static_assert(sizeof(#id) <= KERNEL_NAME_SIZE, "the name is too long");           \
	_Static_assert(sizeof(struct id##_args) <= KERNEL_ARGS_MAX, "too many arguments"); \
	static void *id##_function;                                                        \
	static void id##_thread(const void *args, const struct launch_marks *marks)        \
	{                                                                                  \
		id##_body(args, marks);                                                    \
	}                                                                                  \
	__attribute__((visibility("default"))) const struct kernel gpuvet_kernel_##id = {  \
		.name = #id,                                                               \
		.args_size = sizeof(struct id##_args),                                     \
		.enter_block = cpu_enter_block,                                            \
		.run_thread = id##_thread,                                                 \
		.leave_block = cpu_leave_block,                                            \
		.function = &id##_function,                                                \
		.own_module = OWN_MODULE,                                                  \
	};                                                                                 \
	LIST_KERNEL(gpuvet_kernel_##id);
