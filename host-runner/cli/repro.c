/* repro: one case of a recorded run, from the same bytes. */
#include "host-runner/base/task.h"
#include "host-runner/cli/commands.h"
#include "host-runner/config/secret-values.h"
#include "host-runner/plan/earlier-cases.h"
#include "host-runner/plan/host-effects.h"
#include "host-runner/report/report.h"
#include "host-runner/report/terminal.h"
#include "protocol/script/script.h"

#define SHRINK_MS 300000

struct repro {
	struct replay replay;
	const struct invocation *invocation;
	const char *pack;
	bool shrinks;
	uint64_t budget_ms;
	const char *emit;
};

/* A run is the earlier cases, and then the one that is sought. */
struct runs {
	unsigned int back, ran, failed;
};

static struct runs count_runs(const struct results *results, const struct replay *replay,
			      const cJSON *only)
{
	g_autofree char *glob = glob_escape(replay->signature);
	struct runs runs = { 0 };
	bool back = false;

	FOR_EACH(const struct result, result, results->cases) {
		back |= result_has_signature(result, glob) &&
			!earlier_case_failed_again(only, result);
		if (result->id % (replay->earlier->len + 1))
			continue;
		runs.back += back;
		runs.failed += result->verdict == VERDICT_FAIL;
		runs.ran +=
			back || result->verdict == VERDICT_FAIL || result->verdict == VERDICT_PASS;
		back = false;
	}
	return runs;
}

static void print_answer(const struct results *results, const struct replay *replay,
			 const cJSON *only)
{
	g_autoptr(GPtrArray) before = cases_before(replay->record, replay->original);
	g_autofree char *names = name_cases(before);
	struct runs runs = count_runs(results, replay, only);

	if (runs.back)
		terminal_line("reproduced: the signature %s came back in %u of %u",
			      replay->signature, runs.back, runs.ran);
	else if (!runs.ran)
		terminal_line("not tested: the case did not get to run");
	else
		terminal_line("not reproduced: the signature %s did not come back in %u run%s%s",
			      replay->signature, runs.ran, runs.ran == 1 ? "" : "s",
			      runs.failed ? ", and it failed in another way" : "");
	if (!runs.back && runs.ran && before->len && !replay->earlier->len)
		terminal_line(
			"other cases ran first on that boot, and it may need them: %s; --with-earlier replays them",
			names);
}

static int rerun(const struct replay *replay, struct plan *plan, const char *folder, GError **error)
{
	g_autoptr(Results) results = NULL;
	g_autoptr(Report) report = NULL;
	int code = execute_plan(plan, folder, NULL, &results, error);

	if (!results)
		return code;
	report = report_new(results, NULL);
	report_print(report, folder);
	if (replay->signature)
		print_answer(results, replay, plan->request->only);
	if (plan->request->bisect)
		report_print_bisection(report, code, plan->request->signature,
				       plan->request->rate > 0);
	return code;
}

/* Another failure ends no search amid earlier cases, nor the run of what shrinking has found. */
static struct request *load(const struct repro *repro, GError **error)
{
	const struct replay *replay = &repro->replay;
	struct request *request = replay_request(replay, error);

	if (request && request->until_fail && !request->signature && replay->signature &&
	    (replay->earlier->len || repro->shrinks))
		request->signature = inputs_text(request->inputs, glob_escape(replay->signature));
	return request;
}

static bool pack(const struct repro *repro, GError **error)
{
	g_autoptr(Request) request = NULL;
	struct plan *plan;

	if (repro->replay.earlier->len)
		return fail(
			error,
			"--pack: a packed file holds one case, and this one needs earlier ones; send the results folder");
	request = load(repro, error);
	plan = request ? plan_make(request, error) : NULL;
	return plan && pack_case(plan, repro->pack, error);
}

/* The case of the answer's run that had the failure, or NULL. */
static const struct result *find_answer(const struct replay *replay,
					const struct run_record *record)
{
	g_autofree char *glob = glob_escape(replay->signature);

	if (replay->scripts->len)
		return find_case(record, NULL, NULL);
	FOR_EACH(const struct result, result, record->cases)
		if (result_has_signature(result, glob))
			return result;
	return NULL;
}

/* Packs the very case that failed in the answer's run, since a flaky fault strikes by the seed. */
static bool pack_answer(const struct repro *repro, const char *folder, GError **error)
{
	g_autoptr(Results) results = results_load(folder, error);
	g_autoptr(GPtrArray) none = g_ptr_array_new();
	g_autoptr(GPtrArray) before = NULL;
	struct repro answer = *repro;
	struct replay *replay = &answer.replay;

	if (!results)
		return false;
	replay->record = results->runs->pdata[0];
	replay->original = find_answer(&repro->replay, replay->record);
	if (task_interrupted())
		return fail(error, "--pack: interrupted, so nothing was packed");
	if (!replay->original)
		return fail(
			error,
			"--pack: the failure did not come back in the last run, so nothing was packed; --repeat N gives it more tries");
	if (replay->earlier->len && !replay->scripts->len)
		return pack(repro, error);
	if (replay->scripts->len)
		replay->signature = result_finding(replay->original)->signature;
	replay->layers = NULL;
	replay->earlier = replay->scripts = none;
	before = cases_before(replay->record, replay->original);
	if (before->len && !check_fails_alone(replay, folder, before->len + 1, error))
		return false;
	return pack(&answer, error);
}

/* What shrinking has found is run and kept, even if it cannot be packed. */
static int shrink_and_rerun(struct repro *repro, const char *folder, GError **error)
{
	g_autoptr(Request) request = NULL;
	struct plan *plan;
	int code;

	if (!shrink_replay(&repro->replay, folder, repro->budget_ms, error))
		return EXIT_UNTESTED;
	request = load(repro, error);
	if (request && request->until_fail && !request->repeat && !request->budget_ms)
		request->budget_ms = repro->budget_ms;
	plan = request ? prepare_plan(request, error) : NULL;
	if (!plan)
		return EXIT_USAGE;
	code = rerun(&repro->replay, plan, folder, error);
	return *error || !repro->pack || pack_answer(repro, folder, error) ? code : EXIT_USAGE;
}

/* A case is shrunk by its calls if they alone bring the failure back, and else by its parameters.
 */
static int shrink(struct repro *repro, const char *folder, GError **error)
{
	enum shrunk outcome =
		replay_has_calls(&repro->replay)
			? shrink_calls(&repro->replay, folder, repro->budget_ms, repro->emit, error)
			: SHRUNK_NOTHING;

	if (task_interrupted())
		return EXIT_INTERRUPTED;
	if (outcome == SHRUNK_CONFIRMED)
		return !*error && (!repro->pack || pack_answer(repro, folder, error)) ? EXIT_FAILED
										      : EXIT_USAGE;
	if (outcome == SHRUNK_NOTHING && !repro->emit)
		return shrink_and_rerun(repro, folder, error);
	if (repro->emit && !*error)
		g_set_error(
			error, GPUVET_ERROR, 0,
			"--emit: no script was found that fails, so %s was not written; --repeat N gives each more tries and --budget more time, and without --shrink the calls are written as they were",
			repro->emit);
	return EXIT_UNTESTED;
}

static bool boots_a_guest(const struct plan *plan)
{
	return planned_guest(&g_array_index(plan->cases, struct planned, 0))->kind == GUEST_LIBVIRT;
}

/* The XML takes a connection to libvirt, which a received run may not choose. */
static int show_plan(const struct repro *repro, const struct plan *plan, GError **error)
{
	g_autoptr(GPtrArray) effects = list_effects(plan, repro->invocation, true);
	bool is_safe = repro->replay.trusted || !effects->len;
	FILE *out = is_safe && boots_a_guest(plan) ? stderr : stdout;

	if (repro->replay.trusted) {
		g_ptr_array_set_size(effects, 0);
		effects_of_hooks(plan->request, plan->arms, NULL, effects);
	}
	if (effects->len)
		fprintf(out, "On this host it would%s:\n",
			is_safe ? "" : ", after a yes or with --trust");
	print_effects(effects, out);
	if (is_safe && !prepare_plan(plan->request, error))
		return EXIT_USAGE;
	return print_plan(plan, is_safe, error);
}

/* Whether it may go on. After a yes the run is trusted. */
static bool clear_with_user(struct repro *repro, const struct plan *plan, bool runs, GError **error)
{
	g_autoptr(GPtrArray) effects =
		repro->replay.trusted ? NULL : list_effects(plan, repro->invocation, runs);

	if (runs &&
	    !check_hook_folders(
		    plan->request, plan->arms,
		    "--no-hooks runs the case without its hooks, and a flag such as --setup replaces one",
		    error))
		return false;
	if (effects && effects->len) {
		if (!ask_consent(repro->replay.record, repro->invocation, effects, error))
			return false;
		repro->replay.trusted = true;
	}
	return !runs || secret_values_check(error);
}

static int run_again(struct repro *repro, GError **error)
{
	g_autoptr(Request) request = load(repro, error);
	struct plan *plan = request ? prepare_plan(request, error) : NULL;
	g_autofree char *folder =
		plan ? make_results_folder(json_text(repro->invocation->own, "out"), error) : NULL;

	if (!folder)
		return EXIT_USAGE;
	return repro->shrinks ? shrink(repro, folder, error)
			      : rerun(&repro->replay, plan, folder, error);
}

static int reproduce(struct repro *repro, GError **error)
{
	g_autoptr(Request) request = load(repro, error);
	const struct plan *plan = request ? plan_make(request, error) : NULL;
	bool runs = !(repro->pack || repro->emit) || repro->shrinks;

	if (!plan)
		return EXIT_USAGE;
	if (json_flag(repro->invocation->own, "dry-run"))
		return show_plan(repro, plan, error);
	if (!clear_with_user(repro, plan, runs, error))
		return EXIT_USAGE;
	if (runs)
		return run_again(repro, error);
	if (repro->emit && !emit_calls(&repro->replay, repro->emit, error))
		return EXIT_USAGE;
	return !repro->pack || pack(repro, error) ? EXIT_OK : EXIT_USAGE;
}

static bool check_emit(const struct repro *repro, GError **error)
{
	if (!g_str_has_suffix(repro->emit, ".c") && !g_str_has_suffix(repro->emit, SCRIPT_SUFFIX))
		return fail(error, "--emit: the name of %s must end in .c or " SCRIPT_SUFFIX,
			    repro->emit);
	if (!repro->replay.signature)
		return fail(error, "--emit: that case did not fail");
	if (!replay_has_calls(&repro->replay))
		return fail(
			error,
			"--emit: that case left no calls; `explore`, a script and a program with --trace do, and --pack takes any case");
	return check_new_file("--emit", repro->emit, error);
}

/* Some of these would otherwise be found wrong only after minutes of shrinking. */
static bool take_flags(struct repro *repro, cJSON *flags, GError **error)
{
	g_autoptr(cJSON) budget =
		repro->shrinks ? cJSON_DetachItemFromObject(flags, "budget") : NULL;

	if (repro->pack && g_file_test(repro->pack, G_FILE_TEST_EXISTS))
		return fail(error, "--pack: %s is there already", repro->pack);
	if (repro->emit && !check_emit(repro, error))
		return false;
	if (repro->shrinks && !repro->replay.signature)
		return fail(error, "--shrink: that case did not fail");
	if (json_flag(repro->invocation->own, "with-earlier") && json_get(flags, "fresh"))
		return fail(
			error,
			"--with-earlier needs one boot for all its cases, so it does not go with --fresh");
	if (json_flag(repro->invocation->own, "hooks") &&
	    json_flag(repro->invocation->own, "no-hooks"))
		return fail(
			error,
			"--hooks does not go with --no-hooks; --trust allows all but the hooks then");
	return !budget || parse_duration(&(struct field){ .min = 1 }, budget, &repro->budget_ms,
					 &(struct place){ .path = "--budget" }, error);
}

static int repro_case(struct invocation *invocation, const struct run_record *record,
		      const struct result *original, GError **error)
{
	const cJSON *own = invocation->own;
	bool shrinks = json_flag(own, "shrink");
	g_autoptr(cJSON) layers = cJSON_CreateArray();
	g_autoptr(GPtrArray) earlier =
		json_flag(own, "with-earlier") || (shrinks && !json_get(invocation->flags, "fresh"))
			? cases_before(record, original)
			: g_ptr_array_new();
	const char *signature =
		original->findings->len ? result_finding(original)->signature : NULL;
	g_autoptr(GPtrArray) scripts = g_ptr_array_new_with_free_func(g_free);
	struct repro repro = { { record, original, signature, layers, earlier, .scripts = scripts },
			       invocation,
			       json_text(own, "pack"),
			       shrinks,
			       SHRINK_MS,
			       json_text(own, "emit") };
	int code;

	if (!take_flags(&repro, invocation->flags, error))
		return EXIT_USAGE;
	if (json_flag(own, "no-hooks"))
		cJSON_AddTrueToObject(json_append(layers), "no_hooks");
	invocation_add_layer(invocation, layers);
	repro.replay.trusted = is_trusted(record, invocation);
	repro.replay.smaller = cJSON_CreateObject();
	code = reproduce(&repro, error);
	cJSON_Delete(repro.replay.smaller);
	return code;
}

int command_repro(struct invocation *invocation, GError **error)
{
	const GPtrArray *operands = invocation->operands;
	g_autoptr(Results) results = results_load(operands->pdata[0], error);
	const struct run_record *record = results ? results->runs->pdata[0] : NULL;
	const struct result *original =
		record ? find_case(record, operands->len > 1 ? operands->pdata[1] : NULL, error)
		       : NULL;

	return original ? repro_case(invocation, record, original, error) : EXIT_USAGE;
}
