#include "kernels.h"

#include "payloads/device/kernel.h"
#include "payloads/device/pattern.h"

typedef u64 pair __attribute__((vector_size(16)));

/* A block has one stretch of memory, and its threads go through that side by side. */
DEVICE u32 pair_index(u32 turn)
{
	return (block_x() * PAIRS_PER_THREAD + turn) * block_width() + thread_x();
}

DEVICE u64 word_for(const void *address, u64 key)
{
	return (u64)address ^ key;
}

KERNEL(fill)
{
	for (u32 turn = 0; turn < PAIRS_PER_THREAD; turn++) {
		u64 *at = args->memory + 2 * (u64)pair_index(turn);

		*(pair *)at = (pair){ word_for(at, args->key), word_for(at + 1, args->key) };
	}
}

DEVICE void note_damage(struct damage *damage, const u64 *address, u64 found)
{
	if (atomic_add(&damage->words, 1))
		return;
	damage->address = (u64)address;
	damage->found = found;
}

/* All the reads come first, so that they are in flight together. */
KERNEL(check)
{
	pair found[PAIRS_PER_THREAD];

	for (u32 turn = 0; turn < PAIRS_PER_THREAD; turn++)
		found[turn] = ((const pair *)args->memory)[pair_index(turn)];
	for (u32 turn = 0; turn < PAIRS_PER_THREAD; turn++) {
		const u64 *at = args->memory + 2 * (u64)pair_index(turn);

		if (found[turn][0] != word_for(at, args->key))
			note_damage(args->damage, at, found[turn][0]);
		if (found[turn][1] != word_for(at + 1, args->key))
			note_damage(args->damage, at + 1, found[turn][1]);
	}
	if (!thread_x())
		args->receipts[block_x()] = pattern_word(args->stamp, block_x());
}
