/*
 * Running call scripts in the place of a recorded case: on its guest, with its hooks and faults.
 * Several go into one run, and so share a boot. Its folder is removed unless it could not test.
 */
#include <fts.h>
#include <glib/gstdio.h>
#include <stdlib.h>

#include "host-runner/base/task.h"
#include "host-runner/cli/script-runs.h"
#include "protocol/payload.h"

#define HASTY_STEP ", \"env\": { \"" PAYLOAD_HASTY_ENV "\": \"1\" }"

bool script_save(const struct script *script, const char *path, GError **error)
{
	char *text = script_print(script);
	bool saved = g_file_set_contents_full(path, text ?: "", -1, G_FILE_SET_CONTENTS_NONE, 0666,
					      error);

	free(text);
	return saved;
}

static void remove_folder(char *folder)
{
	FTS *tree =
		fts_open((char *[]){ folder, NULL }, FTS_PHYSICAL | FTS_NOCHDIR | FTS_XDEV, NULL);
	const FTSENT *item;

	while (tree && (item = fts_read(tree)))
		if (item->fts_info != FTS_D)
			g_remove(item->fts_path);
	if (tree)
		fts_close(tree);
}

/* Each script gets a scenario, which runs it once. Returns their paths. */
static GPtrArray *save_scenarios(struct script_runs *runs, const char *folder,
				 const struct script *scripts, size_t count)
{
	GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);

	g_mkdir_with_parents(folder, 0777);
	for (size_t i = 0; i < count && !runs->error; i++) {
		g_autofree char *calls = g_strdup_printf("%s/%zu" SCRIPT_SUFFIX, folder, i + 1);
		g_autofree char *scenario = g_strdup_printf(
			"{ \"steps\": [ { \"payload\": \"" PAYLOAD_OF_SCRIPTS
			"\", \"script\": \"%zu" SCRIPT_SUFFIX
			"\", \"params\": { \"marks\": \"%s\" }%s } ] }\n",
			i + 1, runs->is_unmarked ? "off" : "on", runs->is_hasty ? HASTY_STEP : "");

		g_ptr_array_add(paths, g_strdup_printf("%s/%zu.json", folder, i + 1));
		if (script_save(&scripts[i], calls, &runs->error))
			g_file_set_contents_full(paths->pdata[i], scenario, -1,
						 G_FILE_SET_CONTENTS_NONE, 0666, &runs->error);
	}
	return paths;
}

static struct results *run(struct script_runs *runs, const char *folder, struct replay *replay,
			   unsigned int rounds, enum run_end until)
{
	g_autoptr(Request) request = replay_request(replay, &runs->error);
	struct results *results = NULL;
	struct plan *plan;

	if (!request)
		return NULL;
	request->is_attempt = true;
	request->until_fail = until != UNTIL_LAST_ROUND;
	request->sought = until == UNTIL_SOUGHT ? &runs->sought : NULL;
	request->repeat = rounds;
	request->keep = request->dump = false;
	request->stall_ms = runs->stall_ms;
	request->hooks.on_failure = inputs_array(request->inputs);
	plan = prepare_plan(request, &runs->error);
	if (plan)
		execute_plan(plan, folder, NULL, &results, &runs->error);
	return results;
}

bool script_runs_judge(struct script_runs *runs, const struct result *result)
{
	struct failure found = { .kind = runs->other_kind };

	if (!result_fails_like(result, &runs->sought, &found)) {
		runs->other_kind = found.kind;
		return false;
	}
	runs->latest = found;
	runs->learnt_ms = learn_stall_ms(result->hang, runs->stall_ms);
	return true;
}

static struct run_count count_cases(struct script_runs *runs, const struct results *results,
				    const char *folder, size_t scripts, enum run_end until)
{
	struct run_count counted = { .stopped_at = scripts };

	FOR_EACH(const struct result, result, results->cases) {
		bool is_error = result->verdict == VERDICT_ERROR;
		bool is_sought = script_runs_judge(runs, result);
		bool ends = until == UNTIL_SOUGHT ? is_sought
						  : is_error || result->verdict == VERDICT_FAIL;

		if (is_error && kind_find(result_finding(result)->kind).retried && !runs->error &&
		    !task_interrupted())
			g_set_error(&runs->error, GPUVET_ERROR, 0,
				    "an attempt could not be made: %s; see %s",
				    result_message(result), folder);
		if (ends && counted.stopped_at == scripts)
			counted.stopped_at = (result->id - 1) % scripts;
		counted.ran += result->verdict == VERDICT_FAIL || result->verdict == VERDICT_PASS;
		counted.failed += is_sought;
	}
	return counted;
}

struct run_count script_runs_try(struct script_runs *runs, const struct script *scripts,
				 size_t count, unsigned int rounds, enum run_end until)
{
	g_autofree char *folder = g_strdup_printf("%s/shrink/calls", runs->folder);
	g_autoptr(GPtrArray) paths = NULL;
	g_autoptr(Results) results = NULL;
	struct replay replay = *runs->replay;
	struct result original = *replay.original;
	struct run_count counted = { .stopped_at = count };

	if (runs->error || task_interrupted())
		return counted;
	paths = save_scenarios(runs, folder, scripts, count);
	original.seed += runs->seed_offset;
	replay.original = &original;
	replay.scripts = paths;
	results = runs->error ? NULL : run(runs, folder, &replay, rounds, until);
	if (results)
		counted = count_cases(runs, results, folder, count, until);
	if (!runs->error || !results)
		remove_folder(folder);
	return counted;
}
