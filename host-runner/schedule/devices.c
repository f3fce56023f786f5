/* Which GPUs a lane may take: those that nobody holds, and that are not out of use. */
#include <unistd.h>

#include "host-runner/base/lock.h"
#include "host-runner/schedule/lane.h"

const GPtrArray *lane_gpus(const struct lane *lane, const struct guest *guest)
{
	return lane->own_gpu->len ? lane->own_gpu : guest->gpus;
}

static void unlock(void *fd)
{
	close(GPOINTER_TO_INT(fd));
}

GPtrArray *gpu_locks_new(void)
{
	return g_ptr_array_new_with_free_func(unlock);
}

const char *gpus_lock(const GPtrArray *gpus, GPtrArray *locks)
{
	FOR_EACH(const struct gpu, gpu, gpus) {
		int fd = gpu_identity(gpu) ? lock_take("gpu", gpu_identity(gpu)) : 0;

		if (fd < 0) {
			g_ptr_array_set_size(locks, 0);
			return gpu_identity(gpu);
		}
		if (fd)
			g_ptr_array_add(locks, GINT_TO_POINTER(fd));
	}
	return NULL;
}

bool gpus_overlap(const GPtrArray *some, const GPtrArray *others)
{
	FOR_EACH(const struct gpu, one, some)
		FOR_EACH(const struct gpu, other, others)
			if (gpu_identity(one) && !g_strcmp0(gpu_identity(one), gpu_identity(other)))
				return true;
	return false;
}

static char *name_of(const struct gpu *gpu)
{
	return (char *)(gpu->mdev ?: gpu->pci ?: "");
}

void lane_retire_guest_gpus(struct lane *lane)
{
	const GPtrArray *gpus = lane->batch->guest->gpus;

	if (lane->own_gpu->len || !gpus->len || (!lane->retired && !lane->stuck))
		return;
	FOR_EACH(const struct gpu, gpu, gpus)
		g_hash_table_add(lane->stuck ? lane->run->stuck_gpus : lane->run->retired_gpus,
				 name_of(gpu));
	lane->retired = false;
	lane->stuck = false;
}

bool lane_has_lost_gpu(const struct lane *lane)
{
	FOR_EACH(const struct gpu, gpu, lane_gpus(lane, lane->batch->guest))
		if (g_hash_table_contains(lane->run->stuck_gpus, name_of(gpu)) ||
		    g_hash_table_contains(lane->run->retired_gpus, name_of(gpu)))
			return true;
	return false;
}
