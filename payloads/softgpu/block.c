/*
 * Running a launch, block by block.
 *
 * A fibre runs the block's threads one after another, until one of them stops at a barrier. Only
 * then does the next thread need a fibre of its own, so a kernel with no barrier costs two switches
 * a block. When every thread has stopped or ended, the stopped ones run on, in order.
 */
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "payloads/softgpu/fibre.h"
#include "payloads/softgpu/softgpu.h"

/* Not a power of two, or the tops of all stacks would compete for the same cache lines. */
#define STACK_BYTES (32 * 1024 + 320)

struct lane {
	struct fibre fibre;
	bool made, stopped;
};

struct machine {
	struct cpu_block block;
	const struct launch *launch;
	struct dim next_thread;
	struct fibre scheduler;
	struct lane *running;
	struct lane lanes[BLOCK_THREADS_MAX];
	_Alignas(16) char stacks[BLOCK_THREADS_MAX][STACK_BYTES];
};

static __thread struct machine *own_machine;

static bool has_unstarted(const struct machine *machine)
{
	return machine->next_thread.y < machine->block.block_size.y;
}

static void lane_main(void)
{
	struct machine *machine = own_machine;

	for (;;) {
		const struct launch *launch = machine->launch;

		while (has_unstarted(machine)) {
			machine->block.thread = machine->next_thread;
			if (++machine->next_thread.x == launch->block.x)
				machine->next_thread =
					(struct dim){ 0, machine->next_thread.y + 1 };
			launch->kernel->run_thread(launch->args, &launch->marks);
		}
		fibre_switch(&machine->running->fibre, &machine->scheduler);
	}
}

static void stop_at_barrier(struct cpu_block *block)
{
	struct machine *machine = (struct machine *)block;
	struct dim thread = block->thread;

	machine->running->stopped = true;
	fibre_switch(&machine->running->fibre, &machine->scheduler);
	block->thread = thread;
}

static void resume(struct machine *machine, size_t index)
{
	struct lane *lane = &machine->lanes[index];

	if (!lane->made)
		fibre_init(&lane->fibre, machine->stacks[index], STACK_BYTES, lane_main);
	lane->made = true;
	lane->stopped = false;
	machine->running = lane;
	fibre_switch(&machine->scheduler, &lane->fibre);
}

static void run_threads(struct machine *machine)
{
	size_t used = 0;

	machine->next_thread = (struct dim){ 0, 0 };
	while (has_unstarted(machine))
		resume(machine, used++);
	for (bool resumed = true; resumed;) {
		resumed = false;
		for (size_t i = 0; i < used; i++) {
			if (machine->lanes[i].stopped) {
				resume(machine, i);
				resumed = true;
			}
		}
	}
}

static struct machine *this_machine(void)
{
	if (!own_machine) {
		own_machine = mmap(NULL, sizeof(*own_machine), PROT_READ | PROT_WRITE,
				   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
		if (own_machine == MAP_FAILED) {
			perror("softgpu: cannot map stacks");
			abort();
		}
		/* Only the top of each stack is touched, and a guest may have little memory. */
		madvise(own_machine, sizeof(*own_machine), MADV_NOHUGEPAGE);
	}
	return own_machine;
}

void launch_run(const struct launch *launch)
{
	struct machine *machine = this_machine();
	struct cpu_block *block = &machine->block;

	machine->launch = launch;
	*block = (struct cpu_block){ .block_size = launch->block,
				     .grid_size = launch->grid,
				     .barrier = stop_at_barrier };
	for (block->block.y = 0; block->block.y < launch->grid.y; block->block.y++) {
		for (block->block.x = 0; block->block.x < launch->grid.x; block->block.x++) {
			launch->kernel->enter_block(block, &launch->marks);
			if (launch->hangs)
				for (;;)
					pause();
			run_threads(machine);
			launch->kernel->leave_block(&launch->marks);
		}
	}
}
