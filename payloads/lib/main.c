/* A payload's life, from its arguments to its status line. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/personality.h>
#include <unistd.h>

#include "payloads/lib/internal.h"

uint64_t payload_random(void)
{
	static uint64_t drawn;

	return seed_derive(options.seed, __atomic_fetch_add(&drawn, 1, __ATOMIC_RELAXED));
}

void *payload_alloc(size_t bytes)
{
	void *memory = calloc(1, bytes ? bytes : 1);

	if (!memory)
		payload_abort("cannot allocate %zu bytes of host memory", bytes);
	return memory;
}

bool payload_next_mode(int *mode)
{
	uint64_t left = payload_param("mode") >> (*mode + 1);
	bool more = left && !payload_failed();

	if (more)
		*mode += 1 + __builtin_ctzll(left);
	recorder_set_name(recorder->mode, more && *mode ? param_find("mode")->choices[*mode] : "");
	recorder->activity[0] = '\0';
	return more;
}

/* Device addresses follow the process's own layout. Returns if there is nothing more to do. */
static void restart_unrandomised(char **argv)
{
	const unsigned long query = 0xffffffff;
	int persona = personality(query);

	if (persona >= 0 && !(persona & ADDR_NO_RANDOMIZE) &&
	    personality(persona | ADDR_NO_RANDOMIZE) >= 0 && personality(query) != persona)
		execvp(argv[0], argv);
}

int main(int argc, char **argv)
{
	setvbuf(stdout, NULL, _IOLBF, 0);
	for (int i = 1; i < argc; i++) {
		if (!strcmp(argv[i], "--help")) {
			print_help();
			return EXIT_SUCCESS;
		}
		if (!strcmp(argv[i], "--describe")) {
			print_description();
			return EXIT_SUCCESS;
		}
	}
	params_parse(argc, argv);
	if (payload_def.same_addresses)
		restart_unrandomised(argv);
	if (recorder_open())
		helper_start();
	if (!payload_def.starts_itself) {
		payload_load_driver();
		payload_open_device();
		payload_open_context();
	}
	payload_def.run();
	payload_close_context();
	payload_exit();
}
