#include "payloads/lib/team.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "payloads/lib/internal.h"

/* The agent ends a case whose member has hung or failed. This is for a run by hand. */
#define MEETING_LIMIT (600 * SECOND)

static struct team {
	uint32_t joined, arrivals;
	_Alignas(8) char slots[TEAM_MAX][TEAM_SLOT_BYTES];
} * team;
static uint32_t members, meetings;

void *shared_file(const char *name, size_t bytes)
{
	int file = open(name, O_RDWR | O_CREAT | O_CLOEXEC, 0644);
	void *memory = MAP_FAILED;

	if (file >= 0 && !ftruncate(file, bytes))
		memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
	if (memory == MAP_FAILED)
		payload_abort("cannot map %s in the working folder: %s", name, strerror(errno));
	close(file);
	return memory;
}

uint32_t team_join(uint32_t size)
{
	char name[128], activity[RECORDER_ACTIVITY];
	uint32_t rank;

	snprintf(name, sizeof(name), "%s.team", payload_def.name);
	team = shared_file(name, sizeof(*team));
	rank = __atomic_fetch_add(&team->joined, 1, __ATOMIC_ACQ_REL);
	if (rank + 1 >= size)
		unlink(name);
	if (rank >= size || size > TEAM_MAX)
		payload_abort("a team of %u has no place for process %u", size, rank + 1);
	members = size;
	memcpy(activity, recorder->activity, sizeof(activity));
	report_activity("waiting for all of %u processes to start", size);
	team_meet();
	report_activity("%s", activity);
	return rank;
}

void team_meet(void)
{
	uint32_t wanted = ++meetings * members;
	struct poller poller = { 0 };
	uint64_t start = clock_ns();

	__atomic_fetch_add(&team->arrivals, 1, __ATOMIC_ACQ_REL);
	while (LOAD(team->arrivals) < wanted) {
		if (clock_ns() - start > MEETING_LIMIT)
			payload_abort("%u of %u processes never came",
				      wanted - LOAD(team->arrivals), members);
		poller_relax(&poller);
	}
}

void *team_slot(uint32_t rank)
{
	return team->slots[rank];
}
