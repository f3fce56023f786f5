/* Prints `TABLE KEY CHOICES` for each key that the parser takes. */
#include <stdio.h>
#include <string.h>

#include "host-runner/config/request.h"

static void print_table(const char *name, const struct field *fields)
{
	for (const struct field *field = fields; field->parse; field++) {
		g_autofree char *choices =
			field->choices ? g_strjoinv(",", (char **)field->choices) : NULL;

		if (field->key && strcmp(field->key, "description"))
			printf("%s %s %s\n", name, field->key, choices ?: "");
		if (field->parse == parse_object)
			print_table(field->key, field->fields);
	}
}

int main(void)
{
	print_table("scenario", scenario_fields);
	print_table("step", step_fields);
	print_table("guest", guest_fields);
	print_table("gpu", gpu_fields);
	print_table("matrix", request_fields);
	print_table("arm", arm_fields);
	print_table("exclusion", exclusion_fields);
	print_table("known_failure", known_failure_fields);
	return 0;
}
