/*
 * gpuvet-vm makes every libvirt call and every write to sysfs, because either can block for ever.
 * The runner starts one for each guest, and can abandon it.
 */
#include <signal.h>
#include <stdio.h>
#include <string.h>

#include "host-runner/vm/connection.h"
#include "host-runner/vm/spec.h"
#include "protocol/verdict.h"

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		int (*run)(struct spec *spec);
	} commands[] = {
		{ "run", command_run },
		{ "xml", command_xml },
		{ "doctor", command_doctor },
		{ "clean", command_clean },
	};
	static struct spec spec;

	for (size_t i = 0; argc > 2 && i < ARRAY_SIZE(commands); i++) {
		if (strcmp(argv[1], commands[i].name))
			continue;
		signal(SIGPIPE, SIG_IGN);
		setvbuf(stdout, NULL, _IOLBF, 0);
		spec_parse(&spec, argv + 2);
		connection_init();
		/* Other threads may be inside libvirt, so its exit handlers must not run. */
		_Exit(commands[i].run(&spec));
	}
	fputs("gpuvet-vm is a part of gpuvet, which starts it.\n", stderr);
	return EXIT_USAGE;
}
