/* run, exec, matrix, ab and resume, which differ only in how they make the request. */
#include <math.h>

#include "host-runner/cli/commands.h"
#include "host-runner/report/terminal.h"
#include "host-runner/stats/stats.h"

static cJSON *strings_from(const GPtrArray *words, guint first)
{
	cJSON *array = cJSON_CreateArray();

	for (guint i = first; i < words->len; i++)
		cJSON_AddItemToArray(array, cJSON_CreateString(words->pdata[i]));
	return array;
}

static void print_power(const struct plan *plan)
{
	const struct request *request = plan->request;
	double comparisons = (double)plan->cells->len * (request->arms->len - 1);
	double rate = stats_detectable_rate(request->repeat, ALPHA / comparisons);

	if (isnan(rate))
		terminal_line("%lu trials an arm cannot detect any failure rate; raise --repeat",
			      request->repeat);
	else
		terminal_line(
			"%lu trials an arm can detect a failure rate of %.0f%% or more against none, %.0f%% of the time",
			request->repeat, ceil(100 * rate), 100 * DETECT_POWER);
}

/* The first operand is a @file, or else the flags say it all. */
static int start(struct invocation *invocation, bool file, bool needs_arms, GError **error)
{
	const char *baseline = json_text(invocation->own, "baseline");
	g_autoptr(Results) earlier = NULL;
	cJSON *layers = cJSON_CreateArray();
	g_autoptr(Request) request = NULL;
	g_autofree char *folder = NULL;
	struct plan *plan;

	if (file)
		json_add_text(layer_append(layers), "file", invocation->operands->pdata[0]);
	invocation_add_layer(invocation, layers);
	request = request_load(layers, inputs_new(), error);
	earlier = request && baseline ? results_load(baseline, error) : NULL;
	if (!request || (baseline && !earlier))
		return EXIT_USAGE;
	request->baseline = baseline;
	if (needs_arms && !request_compares(request)) {
		g_set_error(error, GPUVET_ERROR, 0, "%s: an A/B file needs two or more \"arms\"",
			    (char *)invocation->operands->pdata[0]);
		return EXIT_USAGE;
	}
	plan = prepare_plan(request, error);
	if (!plan)
		return EXIT_USAGE;
	if (request_compares(request))
		print_power(plan);
	if (json_flag(invocation->own, "dry-run"))
		return print_plan(plan, !file && !needs_arms, error);
	folder = make_results_folder(json_text(invocation->own, "out"), error);
	return folder ? execute_plan(plan, folder, NULL, NULL, error) : EXIT_USAGE;
}

int command_run(struct invocation *invocation, GError **error)
{
	cJSON_AddItemToObject(invocation->flags, "SCENARIO", strings_from(invocation->operands, 0));
	return start(invocation, false, false, error);
}

int command_exec(struct invocation *invocation, GError **error)
{
	json_add_text(invocation->step, "PROGRAM", invocation->operands->pdata[0]);
	cJSON_AddItemToObject(invocation->step, "ARG", strings_from(invocation->operands, 1));
	cJSON_AddItemToObject(invocation->flags, "EXEC", g_steal_pointer(&invocation->step));
	return start(invocation, false, false, error);
}

int command_matrix(struct invocation *invocation, GError **error)
{
	return start(invocation, true, false, error);
}

int command_ab(struct invocation *invocation, GError **error)
{
	bool file = !json_get(invocation->flags, "a") && !json_get(invocation->flags, "b");
	const char *first = invocation->operands->pdata[0];

	if (file && (invocation->operands->len > 1 || (!g_str_has_suffix(first, ".json") &&
						       !g_file_test(first, G_FILE_TEST_EXISTS)))) {
		g_set_error(
			error, GPUVET_ERROR, 0,
			"ab takes one file with \"arms\", or scenarios with --a CMD and --b CMD");
		return EXIT_USAGE;
	}
	if (!file)
		cJSON_AddItemToObject(invocation->flags, "SCENARIO",
				      strings_from(invocation->operands, 0));
	return start(invocation, file, true, error);
}

int command_resume(struct invocation *invocation, GError **error)
{
	g_autoptr(Results) results = results_load(invocation->operands->pdata[0], error);
	const struct run_record *record = results ? results->runs->pdata[0] : NULL;
	g_autoptr(Request) request = record ? request_of_record(record, NULL, error) : NULL;
	struct plan *plan = request ? prepare_plan(request, error) : NULL;

	return plan ? execute_plan(plan, record->folder, record, NULL, error) : EXIT_USAGE;
}
