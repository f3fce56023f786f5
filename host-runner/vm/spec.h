/* What gpuvet-vm is asked to do: its arguments, each a record. */
#pragma once

#include "host-runner/config/guest.h"

struct spec {
	struct guest guest;
	bool may_keep, borrow_only;
	/* For clean. */
	GPtrArray *names;
	bool kept;
};

void spec_parse(struct spec *spec, char **arguments);

/* The commands. Each returns an exit code. */
int command_run(struct spec *spec);
int command_xml(struct spec *spec);
int command_doctor(struct spec *spec);
int command_clean(struct spec *spec);
