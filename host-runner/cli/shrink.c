/*
 * repro --shrink. First it drops the earlier cases that do not matter. Then it takes one parameter
 * at a time, a list down to one item and a number down to the least that still gives the signature.
 * Each attempt is a run of its own, under shrink/ in the results.
 */
#include <math.h>
#include <string.h>

#include "host-runner/base/task.h"
#include "host-runner/cli/commands.h"
#include "host-runner/plan/earlier-cases.h"
#include "host-runner/report/live.h"
#include "host-runner/report/terminal.h"
#include "protocol/record.h"

/* The check before packing has limits of its own, so that --budget does not cut it short. */
#define ALONE_MS 300000
#define ALONE_RUNS_PER_TRY 3
#define ALONE_RUNS_MAX 30

struct search {
	struct replay *smallest; /* so far */
	const char *folder;
	uint64_t deadline;
	unsigned int attempts;
	bool tries_once; /* whatever --repeat says */
	GError *error;
};

static bool must_stop(const struct search *search)
{
	return search->error || task_interrupted() || task_now() >= search->deadline;
}

/* Values that another payload of the scenario would refuse count as not failing. */
static bool fails_with(struct search *search, const struct replay *replay)
{
	g_autofree char *glob = glob_escape(replay->signature);
	g_autofree char *folder =
		g_strdup_printf("%s/shrink/%s%u", search->folder,
				search->tries_once ? "alone-" : "", ++search->attempts);
	g_autoptr(Request) request = replay_request(replay, NULL);
	g_autoptr(Results) results = NULL;
	struct plan *plan;

	if (!request)
		return false;
	request->until_fail = true;
	request->signature = glob;
	request->keep = false;
	request->repeat = search->tries_once ? 1 : request->repeat ?: UINT32_MAX;
	request->budget_ms = max_u64(search->deadline, task_now() + 1) - task_now();
	plan = prepare_plan(request, &search->error);
	g_mkdir_with_parents(folder, 0777);
	if (plan)
		execute_plan(plan, folder, NULL, &results, &search->error);
	return results && bisect_code_of_sought(request->only, results, glob) == EXIT_FAILED;
}

/* Keeps the value if the case still fails with it. */
static bool attempt(struct search *search, const char *name, const char *value)
{
	struct replay trial = *search->smallest;
	bool fails;

	trial.smaller = cJSON_Duplicate(trial.smaller, true);
	cJSON_DeleteItemFromObjectCaseSensitive(trial.smaller, name);
	json_add_text(trial.smaller, name, value);
	fails = fails_with(search, &trial);
	terminal_line("%s=%s  %s", name, value, fails ? "still fails" : "does not fail so");
	cJSON_Delete(fails ? search->smallest->smaller : trial.smaller);
	if (fails)
		*search->smallest = trial;
	return fails;
}

/* Leaves @count earlier cases out, from @first on, if the case still fails without them. */
static bool attempt_without(struct search *search, guint first, guint count)
{
	g_autoptr(GPtrArray) rest = g_ptr_array_copy(search->smallest->earlier, NULL, NULL);
	g_autoptr(GPtrArray) dropped = g_ptr_array_new();
	g_autofree char *names = NULL;
	struct replay trial = *search->smallest;
	bool fails;

	for (guint i = 0; i < count; i++)
		g_ptr_array_add(dropped, rest->pdata[first + i]);
	trial.earlier = g_ptr_array_remove_range(rest, first, count);
	names = name_cases(dropped);
	fails = fails_with(search, &trial);
	terminal_line("without case %s  %s", names, fails ? "still fails" : "does not fail so");
	if (fails)
		g_ptr_array_remove_range(search->smallest->earlier, first, count);
	return fails;
}

/* In halves, then quarters, and so on down to single cases. Without any it is known not to fail. */
static void shrink_earlier(struct search *search)
{
	const GPtrArray *earlier = search->smallest->earlier;

	for (guint size = earlier->len; size > 1;) {
		size = (size + 1) / 2;
		for (guint at = 0; at < earlier->len && !must_stop(search);) {
			guint count = MIN(size, earlier->len - at);

			if (count == earlier->len || !attempt_without(search, at, count))
				at += count;
		}
	}
}

/* The case is tried alone first, since most failures need nothing before them. */
static bool comes_back(struct search *search)
{
	const GPtrArray *earlier = search->smallest->earlier;

	if (earlier->len && attempt_without(search, 0, earlier->len))
		return true;
	return !search->error && fails_with(search, search->smallest);
}

static void shrink_list(struct search *search, const struct param *param, const char *value)
{
	g_auto(GStrv) items = g_strsplit(value, ",", 0);

	for (char **item = items; g_strv_length(items) > 1 && *item && !must_stop(search); item++)
		if (attempt(search, param->name, *item))
			return;
}

/* The least is tried first. After it the gap closes by ratio, as sizes span many powers of two. */
static void shrink_number(struct search *search, const struct param *param, const char *value)
{
	uint64_t low = param->min, high, next = low;

	if (!parse_u64(value, &high))
		return;
	while (low < high && !must_stop(search)) {
		g_autofree char *text = g_strdup_printf("%lu", next);

		if (attempt(search, param->name, text))
			high = next;
		else
			low = next + 1;
		next = CLAMP((uint64_t)sqrt((double)low * (double)high), low, high - 1);
	}
}

static const char *value_of(const struct request *request, const struct planned *planned,
			    const struct step *step, const struct param *param)
{
	const struct guest *guest = planned_guest(planned);
	const char *size = planned_setting(request, planned, step, "size") ?: guest->size;
	bool small = size ? !strcmp(size, "small") : request_simulates(request, guest);

	return planned_setting(request, planned, step, param->name)
		       ?: small ? param->small
				: param->full;
}

static void shrink_params(struct search *search, const struct plan *plan, const char *type)
{
	const struct planned *planned =
		&g_array_index(plan->cases, struct planned, plan->cases->len - 1);
	g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);

	FOR_EACH(const struct step, step, planned->cell->scenario->leaves) {
		for (guint i = 0; step->payload && i < step->payload->own_params; i++) {
			const struct param *param = step->payload->params->pdata[i];

			if (!strcmp(param->type, type) &&
			    g_hash_table_add(seen, (void *)param->name))
				(param->choices ? shrink_list : shrink_number)(
					search, param,
					value_of(plan->request, planned, step, param));
		}
	}
}

static void print_smallest(const struct search *search)
{
	g_autoptr(GString) text = g_string_new(NULL);
	g_autofree char *earlier = name_cases(search->smallest->earlier);
	const cJSON *value;

	cJSON_ArrayForEach(value, search->smallest->smaller)
		g_string_append_printf(text, " --set %s=%s", value->string, value->valuestring);
	terminal_line("smallest%s:%s", must_stop(search) ? " within the budget" : "",
		      text->len ? text->str : " the case as it was");
	if (*earlier)
		terminal_line("it needs to follow, on the same boot: case %s", earlier);
}

bool shrink_replay(struct replay *replay, const char *folder, uint64_t budget_ms, GError **error)
{
	struct search search = { replay, folder, task_now() + budget_ms };
	g_autoptr(Request) request = replay_request(replay, &search.error);
	struct plan *plan = request ? plan_make(request, &search.error) : NULL;

	live_set_quiet(true);
	if (plan && comes_back(&search)) {
		shrink_earlier(&search);
		shrink_params(&search, plan, "list");
		shrink_params(&search, plan, "number");
		print_smallest(&search);
	} else if (!search.error) {
		g_set_error(
			&search.error, GPUVET_ERROR, 0,
			"the signature %s did not come back, so there is nothing to shrink; --repeat N gives each attempt more tries",
			replay->signature);
	}
	live_set_quiet(false);
	if (search.error)
		g_propagate_error(error, search.error);
	return !search.error;
}

bool check_fails_alone(struct replay *replay, const char *folder, uint64_t tries, GError **error)
{
	struct search search = { replay, folder, task_now() + ALONE_MS, .tries_once = true };
	uint64_t runs = MIN(ALONE_RUNS_PER_TRY * tries, ALONE_RUNS_MAX);
	bool fails;

	live_set_quiet(true);
	do
		fails = fails_with(&search, replay);
	while (!fails && search.attempts < runs && !must_stop(&search));
	live_set_quiet(false);
	if (search.error) {
		g_propagate_error(error, search.error);
		return false;
	}
	if (!fails && task_interrupted())
		return fail(error, "--pack: interrupted, so nothing was packed");
	return fails ||
	       fail(error,
		    "--pack: a packed file makes one try, and this case failed only after other tries on its boot, and in 0 of %u runs alone; send the results folder",
		    search.attempts);
}
