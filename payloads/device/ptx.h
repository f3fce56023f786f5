/* The primitives of kernel.h, for the GPU. */
#pragma once

#define SHARED static __attribute__((shared))

#define thread_x() ((u32)__nvvm_read_ptx_sreg_tid_x())
#define thread_y() ((u32)__nvvm_read_ptx_sreg_tid_y())
#define thread_z() ((u32)__nvvm_read_ptx_sreg_tid_z())
#define block_x() ((u32)__nvvm_read_ptx_sreg_ctaid_x())
#define block_y() ((u32)__nvvm_read_ptx_sreg_ctaid_y())
#define block_z() ((u32)__nvvm_read_ptx_sreg_ctaid_z())
#define block_width() ((u32)__nvvm_read_ptx_sreg_ntid_x())
#define block_height() ((u32)__nvvm_read_ptx_sreg_ntid_y())
#define block_depth() ((u32)__nvvm_read_ptx_sreg_ntid_z())
#define grid_width() ((u32)__nvvm_read_ptx_sreg_nctaid_x())
#define grid_height() ((u32)__nvvm_read_ptx_sreg_nctaid_y())
#define grid_depth() ((u32)__nvvm_read_ptx_sreg_nctaid_z())

#define barrier() __syncthreads()
#define shuffle_xor(word, lane_mask) \
	((u32)__nvvm_shfl_sync_bfly_i32(~0U, (int)(word), (int)(lane_mask), WARP_LANES - 1))
#define fence_system() __nvvm_membar_sys()
#define atomic_add(word, value) ((u32)__nvvm_atom_add_gen_i((int *)(word), (int)(value)))
#define atomic_or(word, bits) ((u32)__nvvm_atom_or_gen_i((int *)(word), (int)(bits)))
#define relax() ((void)0)

DEVICE u64 device_ns(void)
{
	u64 now;

	__asm__ volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
	return now;
}

/* A short kernel lasts until its writes to the host have landed, so they go first. The tally comes
 * last, and from the far end of the block, so that it does not queue behind the marks. */
#define KERNEL_ENTRY(name)                                                                    \
	extern "C" __attribute__((global)) void name(struct name##_args args,                 \
						     struct launch_marks marks)               \
	{                                                                                     \
		bool leader = is_first_thread() && marks.host;                                \
		u32 number = marks.replayed && leader ? launch_number(&marks) : marks.number; \
                                                                                              \
		if (leader)                                                                   \
			mark_block_in(&marks, number);                                        \
		name##_body(&args, &marks);                                                   \
		if (marks.host)                                                               \
			barrier();                                                            \
		if (leader)                                                                   \
			mark_block_out(&marks, number);                                       \
		if (thread_x() == block_width() - 1 && !(thread_y() | thread_z()))            \
			tally_block(&marks);                                                  \
	}
