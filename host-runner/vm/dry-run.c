/* Printing a guest's domain XML. Only a defined domain needs a connection for that. */
#include <stdio.h>

#include "host-runner/vm/blueprint.h"
#include "host-runner/vm/gpu.h"
#include "host-runner/vm/spec.h"
#include "host-runner/vm/storage.h"
#include "protocol/verdict.h"

int command_xml(struct spec *spec)
{
	const struct ledger ledger = { (char *)"gpuvet-00000000" };
	struct blueprint blueprint = { &spec->guest, ledger.name };
	g_autoptr(GError) error = NULL;
	g_autofree char *pool = NULL, *text = NULL;

	if (spec->guest.domain)
		blueprint.connection = connection_open(spec->guest.uri, &error);
	pool = storage_path(&ledger, blueprint.connection);
	blueprint.pool = pool;
	gpus_name(spec->guest.gpus);
	if (error || !blueprint_make(&blueprint, &error)) {
		fprintf(stderr, "gpuvet: guest %s: %s\n", spec->guest.name, error->message);
		return EXIT_USAGE;
	}
	text = xml_print(blueprint.root);
	puts(text);
	return EXIT_OK;
}
