/*
 * repro --shrink and --emit, for a case that left its last calls. shrink/search.c says what to try.
 * This file says how often and for how long, and confirms the answer in the results folder.
 */
#include <glib/gstdio.h>
#include <string.h>

#include "host-runner/base/task.h"
#include "host-runner/cli/script-runs.h"
#include "host-runner/emit/emit.h"
#include "host-runner/report/live.h"
#include "host-runner/report/report.h"
#include "host-runner/report/terminal.h"
#include "host-runner/schedule/failure-calls.h"
#include "host-runner/shrink/search.h"

#define FIRST_TRIES 10 /* with marks on, and then off */
#define FIRST_SECTIONS 4
#define SECTIONS_GROWTH 4
#define STEADY_RUNS 5 /* a script that fails in each of so many is not measured further */
#define FLAKY_RUNS 20
#define STEADIED_CALLS_MAX 100
#define STALL_GROWTH 5
#define SHOWN_CALLS_MAX 40
#define SHRUNK_CALLS "shrunk" SCRIPT_SUFFIX

struct shrinking {
	struct script_runs runs;
	uint64_t deadline, full_stall_ms, least_stall_ms;
	bool has_untried_calls, needs_delays;
	size_t steadied_calls;	  /* of the script that delays were last tried on */
	unsigned int asked_tries; /* by --repeat, or 0 */
	struct run_count rate;	  /* of the smallest script that has been measured */
	size_t calls;		  /* of the smallest so far */
};

static char *calls_path(const struct replay *replay)
{
	return g_strdup_printf("%s/cases/%u/" FAILURE_CALLS, replay->record->folder,
			       replay->original->id);
}

bool replay_has_calls(const struct replay *replay)
{
	g_autofree char *path = calls_path(replay);
	GStatBuf status;

	return !g_lstat(path, &status) && S_ISREG(status.st_mode);
}

/* It came from a guest, so it may hold anything. */
static bool read_calls(const struct replay *replay, struct script *script, GError **error)
{
	g_autofree char *path = calls_path(replay);
	g_autoptr(GMappedFile) file = g_mapped_file_new(path, false, error);
	struct script_error problem;

	if (!file)
		return false;
	if (!script_parse(script, g_mapped_file_get_contents(file) ?: "",
			  g_mapped_file_get_length(file), &problem) ||
	    !script_is_legal(script, &problem))
		return fail(error, "%s:%u: %s", path, problem.line, problem.cause);
	return script->count || fail(error, "%s: it has no calls", path);
}

static unsigned int tries(const struct shrinking *shrinking)
{
	return shrinking->asked_tries ?: tries_for(shrinking->rate.failed, shrinking->rate.ran);
}

static bool is_flaky(const struct shrinking *shrinking)
{
	return shrinking->rate.failed < shrinking->rate.ran;
}

static bool must_stop(const struct shrinking *shrinking)
{
	return shrinking->runs.error || task_interrupted() || task_now() >= shrinking->deadline;
}

/* Brings the rate's runs up to @total. Returns whether any were made. */
static bool add_runs(struct shrinking *shrinking, const struct script *script, unsigned int total,
		     enum run_end until)
{
	struct run_count *rate = &shrinking->rate, more = { 0 };

	/* With the seeds of the runs before, a fault with a chance would only do the same again. */
	shrinking->runs.seed_offset = rate->ran;
	if (rate->ran < total)
		more = script_runs_try(&shrinking->runs, script, 1, total - rate->ran, until);
	shrinking->runs.seed_offset = 0;
	rate->ran += more.ran;
	rate->failed += more.failed;
	return more.ran;
}

static void measure(struct shrinking *shrinking, const struct script *script, unsigned int steady)
{
	add_runs(shrinking, script, steady, UNTIL_LAST_ROUND);
	if (is_flaky(shrinking))
		add_runs(shrinking, script, FLAKY_RUNS, UNTIL_LAST_ROUND);
}

static bool fails_twice(struct shrinking *shrinking, const struct script *script)
{
	return script_runs_try(&shrinking->runs, script, 1, 2, UNTIL_LAST_ROUND).failed == 2;
}

/* Wrong data may come of a race. A script that always loses it must not be traded for a lucky one.
 */
static bool stays_steady(struct shrinking *shrinking, const struct script *script)
{
	if (shrinking->needs_delays && script_delay_us(script) < LONG_DELAY_US)
		return false;
	return tries(shrinking) > 1 || shrinking->runs.sought.class != CLASS_DATA ||
	       fails_twice(shrinking, script);
}

/* A shorter script has shorter gaps, so the stall limit is learnt again from each. */
static void take_as_best(struct shrinking *shrinking, const struct script *script)
{
	if (script->count < shrinking->calls)
		terminal_line("%zu call%s  still fails", script->count,
			      script->count == 1 ? "" : "s");
	shrinking->calls = script->count;
	shrinking->runs.stall_ms = MAX(shrinking->runs.learnt_ms, shrinking->least_stall_ms);
}

/* A flaky script that has become much shorter is worth a pause, in which to make it steady. */
static bool wants_steadying(const struct shrinking *shrinking)
{
	return is_flaky(shrinking) &&
	       shrinking->calls <= MIN(STEADIED_CALLS_MAX, shrinking->steadied_calls / 2);
}

static ssize_t first_failing(void *context, const struct script *scripts, size_t count)
{
	struct shrinking *shrinking = context;

	for (size_t at = 0; at < count; at++) {
		struct run_count counted;

		if (must_stop(shrinking) || wants_steadying(shrinking))
			return SEARCH_STOP;
		/* Another failure must not cost a flaky one the rest of its tries. */
		counted = script_runs_try(&shrinking->runs, scripts + at, count - at,
					  tries(shrinking),
					  tries(shrinking) > 1 ? UNTIL_SOUGHT : UNTIL_ANY);
		at += counted.stopped_at;
		if (counted.failed && stays_steady(shrinking, &scripts[at])) {
			take_as_best(shrinking, &scripts[at]);
			return (ssize_t)at;
		}
	}
	return (ssize_t)count;
}

/* A run ends at any failure, so one of another kind takes a new run. */
static bool fails_at_all(struct shrinking *shrinking, const struct script *script, bool is_unmarked)
{
	unsigned int most = shrinking->asked_tries ?: FIRST_TRIES;

	shrinking->runs.is_unmarked = is_unmarked;
	shrinking->rate = (struct run_count){ 0 };
	while (add_runs(shrinking, script, most, UNTIL_ANY))
		if (shrinking->rate.failed || task_now() >= shrinking->deadline)
			break;
	return shrinking->rate.failed;
}

/* From here on, the failure that is sought is the script's own. Marks name a hang more exactly. */
static bool comes_back(struct shrinking *shrinking, const struct script *script)
{
	struct script_runs *runs = &shrinking->runs;
	const struct run_count *rate = &shrinking->rate;
	const char *kind;

	runs->is_hasty = false;
	if (!fails_at_all(shrinking, script, false) && !fails_at_all(shrinking, script, true))
		return false;
	runs->is_hasty = true;
	kind = runs->latest.kind;
	runs->sought = failure_to_seek(&runs->sought, &runs->latest);
	shrinking->calls = 0;
	shrinking->steadied_calls = SIZE_MAX;
	shrinking->needs_delays = false;
	take_as_best(shrinking, script);
	measure(shrinking, script, runs->sought.class == CLASS_DATA ? STEADY_RUNS : 2);
	terminal_line("its last %zu calls, run as a script, give %s in %u of %u runs",
		      script->count, kind, rate->failed, rate->ran);
	return true;
}

/* Most failures need only the last few scripts, and those are much quicker to try than all. */
static bool find_failing_end(struct shrinking *shrinking, struct script *script)
{
	const struct failure *sought = &shrinking->runs.sought;
	uint32_t line = sought->is_of_script ? sought->line : 0;
	size_t sections = FIRST_SECTIONS;

	do {
		script_free(script);
		if (!read_calls(shrinking->runs.replay, script, &shrinking->runs.error))
			return false;
		shrinking->has_untried_calls = script_keep_sections(script, line, sections);
		if (comes_back(shrinking, script))
			return true;
		sections *= SECTIONS_GROWTH;
	} while (shrinking->has_untried_calls && !must_stop(shrinking));
	return false;
}

static void measure_anew(struct shrinking *shrinking, const struct script *script)
{
	shrinking->rate = (struct run_count){ 0 };
	measure(shrinking, script, STEADY_RUNS);
}

/* Takes @slower. It replaces @script if it fails always, or twice as often: less may be luck. */
static bool keep_if_steadier(struct shrinking *shrinking, struct script *script,
			     struct script *slower)
{
	const struct run_count before = shrinking->rate, *after = &shrinking->rate;
	bool is_steadier =
		script_delay_us(slower) > script_delay_us(script) && fails_twice(shrinking, slower);

	if (is_steadier) {
		measure_anew(shrinking, slower);
		is_steadier = after->failed &&
			      (!is_flaky(shrinking) ||
			       after->failed * before.ran >= 2 * before.failed * after->ran);
	}
	if (!is_steadier) {
		shrinking->rate = before;
		script_free(slower);
		return false;
	}
	script_free(script);
	*script = *slower;
	shrinking->needs_delays = true;
	take_as_best(shrinking, script);
	return true;
}

static bool delay_call(struct shrinking *shrinking, struct script *script, size_t index)
{
	struct script slower = { 0 };

	script_delay_one(script, index, &slower);
	return keep_if_steadier(shrinking, script, &slower);
}

/* Delays everywhere may hold up the side of a race that must win. Then one alone may do. */
static bool make_steady(struct shrinking *shrinking, struct script *script)
{
	struct script slower = { 0 };
	bool is_steadier;

	shrinking->steadied_calls = script->count;
	script_delay_all(script, &slower);
	is_steadier = keep_if_steadier(shrinking, script, &slower);
	for (size_t i = script->count; i-- && is_flaky(shrinking) && !must_stop(shrinking);)
		is_steadier |= delay_call(shrinking, script, i);
	return is_steadier;
}

/* If the result fails less often than the attempts allowed for, they may have missed something. */
static void search(struct shrinking *shrinking, struct script *script)
{
	const struct oracle oracle = { first_failing, shrinking };
	uint32_t line = shrinking->runs.sought.line;
	bool is_done = false;

	if (shrinking->runs.stall_ms < shrinking->full_stall_ms)
		terminal_line("attempts have a stall limit of %.1f s or less",
			      (double)shrinking->runs.stall_ms / 1000);
	/* The line that is blamed for a race is often the one that was overtaken. */
	if (line && is_flaky(shrinking) && !must_stop(shrinking))
		delay_call(shrinking, script, line - 1);
	while (!is_done) {
		unsigned int allowed = tries(shrinking);
		bool ended = script_shrink(script, line, &oracle);

		line = 0;
		measure_anew(shrinking, script);
		if (!must_stop(shrinking) && is_flaky(shrinking) &&
		    script->count <= MIN(STEADIED_CALLS_MAX, shrinking->steadied_calls - 1) &&
		    make_steady(shrinking, script))
			continue;
		is_done = must_stop(shrinking) ||
			  (ended && (!shrinking->rate.failed || tries(shrinking) < 2 * allowed));
	}
}

static void print_script(const struct shrinking *shrinking, const struct script *script,
			 const char *path)
{
	char line[SCRIPT_LINE_MAX];

	terminal_line("smallest%s: %zu call%s, in %s", must_stop(shrinking) ? " so far" : "",
		      script->count, script->count == 1 ? "" : "s", path);
	for (size_t i = 0; i < script->count && script->count <= SHOWN_CALLS_MAX; i++)
		terminal_line("    %.*s", (int)script_call_print(&script->calls[i], line) - 1,
			      line);
	if (shrinking->rate.ran)
		terminal_line("it failed in %u of %u runs", shrinking->rate.failed,
			      shrinking->rate.ran);
}

/* The run that the results folder keeps, at the full stall limit. It goes on past other failures.
 */
static bool confirm(struct shrinking *shrinking, const struct replay *replay)
{
	struct script_runs *runs = &shrinking->runs;
	g_autoptr(Request) request = replay_request(replay, &runs->error);
	g_autoptr(Results) results = NULL;
	g_autoptr(Report) report = NULL;
	bool confirmed = false;
	struct plan *plan;

	if (!request)
		return false;
	request->until_fail = true;
	request->sought = &runs->sought;
	request->repeat = 3 * tries(shrinking) - 1;
	request->stall_ms = shrinking->full_stall_ms;
	plan = prepare_plan(request, &runs->error);
	live_set_quiet(false);
	if (plan)
		execute_plan(plan, runs->folder, NULL, &results, &runs->error);
	if (!results)
		return false;
	report = report_new(results, NULL);
	report_print(report, runs->folder);
	FOR_EACH(const struct result, result, results->cases)
		confirmed |= script_runs_judge(runs, result);
	return confirmed;
}

/* Makes room for the next search's answer. */
static void set_aside(const struct script_runs *runs)
{
	g_autofree char *aside = g_strdup_printf("%s/shrink/%lums", runs->folder, runs->stall_ms);
	g_autoptr(GDir) folder = g_dir_open(runs->folder, 0, NULL);
	const char *name;

	g_mkdir_with_parents(aside, 0777);
	while (folder && (name = g_dir_read_name(folder))) {
		g_autofree char *from = g_build_filename(runs->folder, name, NULL);
		g_autofree char *to = g_build_filename(aside, name, NULL);

		if (strcmp(name, "shrink"))
			g_rename(from, to);
	}
}

static bool search_and_confirm(struct shrinking *shrinking, struct replay *replay,
			       struct script *script)
{
	struct script_runs *runs = &shrinking->runs;
	char *path = g_build_filename(runs->folder, SHRUNK_CALLS, NULL);

	g_ptr_array_set_size(replay->scripts, 0);
	g_ptr_array_add(replay->scripts, path);
	search(shrinking, script);
	if (!script_save(script, path, runs->error ? NULL : &runs->error))
		return false;
	print_script(shrinking, script, path);
	return !runs->error && !task_interrupted() && confirm(shrinking, replay);
}

/* What passed for a hang may have been a slow moment, so a longer limit gets another search. */
static enum shrunk shrink(struct shrinking *shrinking, struct replay *replay, struct script *script)
{
	struct script_runs *runs = &shrinking->runs;
	const struct failure original = runs->sought;

	for (;; runs->sought = original) {
		live_set_quiet(true);
		if (!find_failing_end(shrinking, script))
			return SHRUNK_NOTHING;
		if (search_and_confirm(shrinking, replay, script))
			return SHRUNK_CONFIRMED;
		if (runs->stall_ms == shrinking->full_stall_ms || must_stop(shrinking))
			return SHRUNK_UNCONFIRMED;
		terminal_line(
			"it does not fail at the full stall limit, so the search starts again");
		set_aside(runs);
		runs->stall_ms = MIN(STALL_GROWTH * runs->stall_ms, shrinking->full_stall_ms);
		shrinking->least_stall_ms = runs->stall_ms;
	}
}

static void explain_absence(struct shrinking *shrinking)
{
	struct script_runs *runs = &shrinking->runs;

	if (runs->error)
		terminal_line("its last calls cannot be run as a script: %s", runs->error->message);
	else if (shrinking->has_untried_calls)
		terminal_line("--budget ran out before all its calls were tried as a script");
	else
		terminal_line(
			"its last calls, run as a script, did not bring the failure back in %u runs with marks on or off%s%s",
			shrinking->rate.ran, runs->other_kind ? ", and gave " : "",
			runs->other_kind ?: "");
	g_clear_error(&runs->error);
}

static bool start(struct shrinking *shrinking, const struct replay *replay)
{
	g_autoptr(Request) request = replay_request(replay, &shrinking->runs.error);
	const struct result *original = replay->original;
	const struct scenario *scenario = NULL;

	if (!request)
		return false;
	FOR_EACH(const struct scenario, each, request->scenarios)
		if (!strcmp(each->name, original->scenario))
			scenario = each;
	shrinking->asked_tries = request->repeat > 1 ? request->repeat : 0;
	shrinking->full_stall_ms = request->stall_ms ?: scenario ? scenario->root.stall_ms : 0;
	shrinking->full_stall_ms = shrinking->full_stall_ms ?: DEFAULT_STALL_MS;
	shrinking->runs.stall_ms = learn_stall_ms(original->hang, shrinking->full_stall_ms);
	shrinking->runs.sought =
		failure_of(result_finding(original), original->hang ? original->hang->call : NULL);
	return true;
}

/* A program cannot see a line in a kernel log. */
static const char *advice_on_c(const struct failure *failure)
{
	if (failure->class == CLASS_OTHER && strcmp(failure->kind, "cuda-error"))
		return "build it with `cc FILE -ldl -lpthread`, and run it with `gpuvet exec`, since it cannot see this failure itself";
	return "build it with `cc FILE -ldl -lpthread`; it exits with 1 on the failure";
}

/* Wrong data may come of a race, which C with its own timing can win where a script never did. */
static unsigned int rounds_of_c(const struct shrinking *shrinking)
{
	const unsigned int least = shrinking->runs.sought.class == CLASS_DATA ? 20 : 1;

	return max_u64(least, 3 * tries(shrinking) - 2);
}

static bool emit(const struct shrinking *shrinking, const struct script *script, const char *path,
		 GError **error)
{
	const struct failure *failure = &shrinking->runs.sought;
	const struct emit_options options = {
		.checks_results = failure->class == CLASS_DATA || failure->class == CLASS_PROGRAM,
		.rounds = rounds_of_c(shrinking),
		.stall_ms = shrinking->full_stall_ms,
	};
	bool is_c = !g_str_has_suffix(path, SCRIPT_SUFFIX);
	g_autofree char *source = is_c ? emit_c(script, &options) : NULL;

	if (is_c ? !g_file_set_contents(path, source, -1, error)
		 : !script_save(script, path, error))
		return false;
	terminal_line("wrote %s: %s", path,
		      is_c ? advice_on_c(failure) : "`gpuvet run` takes it in place of a scenario");
	return true;
}

bool emit_calls(const struct replay *replay, const char *path, GError **error)
{
	struct shrinking shrinking = { 0 };
	g_auto(Script) script = { 0 };

	if (!start(&shrinking, replay)) {
		g_propagate_error(error, shrinking.runs.error);
		return false;
	}
	return read_calls(replay, &script, error) && emit(&shrinking, &script, path, error);
}

/* Marks are stores and fences that the C does not make. Any failure without them will do. */
static void warn_if_it_needs_marks(struct shrinking *shrinking, const struct script *script)
{
	struct run_count unmarked;

	if (shrinking->runs.is_unmarked)
		return;
	shrinking->runs.is_unmarked = true;
	live_set_quiet(true);
	unmarked = script_runs_try(&shrinking->runs, script, 1, 3 * tries(shrinking), UNTIL_ANY);
	live_set_quiet(false);
	if (unmarked.ran && unmarked.stopped_at)
		terminal_line(
			"warning: the script passed %u runs with marks off, and the C writes no marks, so it may pass too",
			unmarked.ran);
}

enum shrunk shrink_calls(struct replay *replay, const char *folder, uint64_t budget_ms,
			 const char *emit_path, GError **error)
{
	struct shrinking shrinking = { { replay, folder }, task_now() + budget_ms };
	g_auto(Script) script = { 0 };
	enum shrunk outcome =
		start(&shrinking, replay) ? shrink(&shrinking, replay, &script) : SHRUNK_NOTHING;

	live_set_quiet(false);
	if (outcome == SHRUNK_NOTHING && !task_interrupted()) {
		g_ptr_array_set_size(replay->scripts, 0);
		explain_absence(&shrinking);
	}
	if (outcome == SHRUNK_CONFIRMED)
		terminal_line("reproduced: the script gives %s at the full stall limit",
			      shrinking.runs.latest.kind);
	if (outcome == SHRUNK_UNCONFIRMED && !shrinking.runs.error && !task_interrupted())
		terminal_line("not reproduced: the script did not fail so at the full stall limit");
	if (outcome == SHRUNK_CONFIRMED && emit_path && !shrinking.runs.error &&
	    emit(&shrinking, &script, emit_path, &shrinking.runs.error) &&
	    !g_str_has_suffix(emit_path, SCRIPT_SUFFIX))
		warn_if_it_needs_marks(&shrinking, &script);
	if (shrinking.runs.error)
		g_propagate_error(error, shrinking.runs.error);
	return outcome;
}
