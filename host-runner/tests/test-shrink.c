/* Shrinking a script: its edits, its search against made-up bugs, and what it reads from a failure.
 */
#include <stdlib.h>
#include <string.h>

#include "host-runner/shrink/likeness.h"
#include "host-runner/shrink/search.h"

static void parse(struct script *script, const char *text)
{
	g_autofree char *lines = g_strdelimit(g_strdup(text), ";", '\n');
	struct script_error error = { 0 };

	script_parse(script, lines, strlen(lines), &error);
	script_is_legal(script, &error);
	g_assert_cmpstr(error.cause, ==, "");
}

static char *text_of(const struct script *script)
{
	char *printed = script_print(script);
	char *text = g_strdelimit(g_strdup(g_strchomp(printed)), "\n", ';');

	free(printed);
	return text;
}

static void test_cut(void)
{
	static const struct {
		const char *script;
		size_t start, end;
		const char *left;
	} rows[] = {
		{ "stream s1;stream s2;launch s2;launch s1", 0, 3, "stream s1;launch s1" },
		{ "stream s1;launch s1;destroy-stream s1", 0, 2, "" },
		{ "alloc b1 bytes=4;launch default;free b1;alloc b1 bytes=8;check b1", 1, 3,
		  "alloc b1 bytes=4;free b1;alloc b1 bytes=8;check b1" },
		{ "stream s1;capture s1 g1;launch s1;idle us=1;end-capture;launch-graph s1 g1", 0,
		  5, "stream s1;capture s1 g1;launch s1;end-capture;launch-graph s1 g1" },
		{ "stream s1;capture s1 g1;launch s1;end-capture;sync s1", 0, 4,
		  "stream s1;sync s1" },
		{ "alloc b1 bytes=4 kind=pageable;register b1;fill-now to=b1 bytes=4", 0, 2,
		  "alloc b1 bytes=4 kind=pageable;register b1;fill-now to=b1 bytes=4" },
		{ "new-context waits=spin;stream s1;reset;stream s1;sync s1", 0, 4,
		  "new-context waits=spin;stream s1;sync s1" },
		{ "stream s1;launch s1;reset;stream s1 non-blocking", 1, 3,
		  "stream s1;reset;stream s1 non-blocking" },
		{ "new-context waits=spin;launch default", 0, 1, "launch default" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		g_auto(Script) script = { 0 };
		g_autofree char *left = NULL;

		parse(&script, rows[i].script);
		script_cut(&script, rows[i].start, rows[i].end);
		script_mend(&script);
		left = text_of(&script);
		g_assert_cmpstr(left, ==, rows[i].left);
	}
}

/* A script fails if its text matches. */
struct bug {
	const char *pattern;
	unsigned int failures, asked, patience;
};

static ssize_t first_matching(void *context, const struct script *scripts, size_t count)
{
	struct bug *bug = context;

	if (bug->patience && ++bug->asked > bug->patience)
		return SEARCH_STOP;
	for (size_t i = 0; i < count; i++) {
		g_autofree char *text = text_of(&scripts[i]);

		g_assert_true(script_is_legal(&scripts[i], &(struct script_error){ 0 }));
		if (g_regex_match_simple(bug->pattern, text, 0, 0)) {
			bug->failures++;
			return (ssize_t)i;
		}
	}
	return (ssize_t)count;
}

/* @core comes after line 202, and 200 lines follow it. */
static void parse_amid_noise(struct script *script, const char *core)
{
	g_autoptr(GString) text = g_string_new("stream s9 non-blocking;alloc b9 bytes=100000;");

	for (unsigned int i = 0; i < 400; i++)
		g_string_append_printf(text, "%s%sfill s9 to=b9+%u bytes=%u;", i == 200 ? core : "",
				       i == 200 ? ";" : "", i, 3 * i + 1);
	parse(script, text->str);
}

static void test_search(void)
{
	static const struct {
		const char *core, *pattern;
		uint32_t line;
		const char *smallest;
	} rows[] = {
		{ "stream s5 priority=high;launch s5 grid=9 us=40;launch s5 block=64 thread=6;sync s5",
		  "launch[^;]*;launch[^;]*thread", 206, "stream s1;launch s1;launch s1 thread=1" },
		{ "event e7 blocking untimed;record s9 e7;mem-info;sync-event e7",
		  "event e\\d+ blocking.*record.*sync-event", 0,
		  "stream s1;event e1 blocking;record s1 e1;sync-event e1" },
		{ "mem-info", "mem-info", 1, "mem-info" },
		{ "launch default times=5000 shared=8", "times=\\d{4}", 203,
		  "launch default times=1024" },
		{ "alloc b3 bytes=900000 kind=managed;fill-now to=b3+12 bytes=800000 width=4",
		  "fill-now[^;]*bytes=\\d{5}", 204,
		  "alloc b1 bytes=16384;fill-now to=b1 bytes=16384" },
		{ "launch default grid=2;launch default grid=3;launch default grid=4",
		  "launch.*launch.*launch|times=3", 205, "launch default times=3" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		struct bug bug = { rows[i].pattern };
		g_auto(Script) script = { 0 };
		g_autofree char *smallest = NULL;

		parse_amid_noise(&script, rows[i].core);
		g_assert_true(script_shrink(&script, rows[i].line,
					    &(struct oracle){ first_matching, &bug }));
		smallest = text_of(&script);
		g_assert_cmpstr(smallest, ==, rows[i].smallest);
		g_assert_cmpuint(bug.failures, <=, 20);
	}
}

static void test_seeds(void)
{
	g_auto(Script) script = { 0 };
	g_autofree char *seeded = NULL;

	parse(&script,
	      "alloc b1 bytes=10;alloc b2 bytes=8 kind=pinned;copy-now to=b2 from=b1 bytes=8");
	script_seed_buffers(&script, 3);
	seeded = text_of(&script);
	g_assert_cmpstr(
		seeded, ==,
		"alloc b1 bytes=10;alloc b2 bytes=8 kind=pinned;sync-context;"
		"launch default to=b1 bytes=8;store b2;sync-context;copy-now to=b2 from=b1 bytes=8");
}

static void test_delays(void)
{
	g_auto(Script) script = { 0 }, all = { 0 }, one = { 0 };
	g_autofree char *slower = NULL, *once = NULL;

	parse(&script, "stream s1;hold s1 us=5;launch s1 times=9 us=2;idle us=7;"
		       "launch default;launch default;sync s1;launch s1 thread=1");
	g_assert_cmpuint(script_delay_us(&script), ==, 30);
	script_delay_one(&script, 5, &one);
	once = text_of(&one);
	g_assert_nonnull(
		strstr(once, "us=7;launch default;launch default us=10000;launch default;"));
	g_assert_cmpuint(one.count, ==, script.count + 1);
	script_delay_all(&script, &all);
	slower = text_of(&all);
	g_assert_cmpstr(slower, ==,
			"stream s1;hold s1 us=10000;launch s1 us=2 times=9;idle us=7;"
			"launch default us=10000;launch default;launch default;sync s1;"
			"launch s1 us=10000 thread=1;launch s1 thread=1");
}

static void test_sections(void)
{
	static const char *const ends[] = {
		"new-context waits=spin;stream s1;reset",
		"new-context waits=spin;stream s1;destroy-stream s1;reset;stream s1;reset",
		"idle us=1;new-context waits=spin;stream s1;destroy-stream s1;reset;stream s1;reset",
	};
	g_autofree char *whole = g_strconcat(ends[2], ";mem-info;reset;mem-info", NULL);

	for (size_t count = 1; count <= 4; count++) {
		g_auto(Script) script = { 0 };
		g_autofree char *left = NULL;

		parse(&script, whole);
		g_assert_cmpint(script_keep_sections(&script, 6, count), ==, count < 3);
		left = text_of(&script);
		g_assert_cmpstr(left, ==, ends[MIN(count, 3) - 1]);
		g_assert_cmpuint(script.calls[script.count - 1].line, ==, script.count);
	}
}

static void test_stopped_search_keeps_a_failing_script(void)
{
	struct bug bug = { "mem-info.*sync-context", .patience = 3 };
	g_auto(Script) script = { 0 };
	g_autofree char *left = NULL;

	parse_amid_noise(&script, "mem-info;idle us=1;sync-context");
	g_assert_false(script_shrink(&script, 205, &(struct oracle){ first_matching, &bug }));
	left = text_of(&script);
	g_assert_true(g_regex_match_simple(bug.pattern, left, 0, 0));
	g_assert_cmpuint(script.count, <, 20);
	g_assert_cmpuint(bug.asked, ==, 4);
}

/* @text is a signature, and perhaps the call that waited. */
static struct failure failure_named(const char *text)
{
	g_auto(GStrv) words = g_strsplit(text, " ", 2);
	g_autofree char *kind = g_strndup(text, strcspn(text, ":"));
	struct finding finding = { kind, words[0], (char *)"it (at line 17)" };

	return failure_of(&finding, words[1]);
}

static void test_same_failure(void)
{
	static const struct {
		const char *sought, *replayed;
		bool same;
	} rows[] = {
		{ "completion-stall:python3:gemm cuEventSynchronize",
		  "launch-stall:explore:stand_in cuCtxSynchronize", true },
		{ "completion-stall:python3:cuStreamSynchronize cuStreamSynchronize",
		  "launch-stall:explore:stand_in cuCtxSynchronize", true },
		{ "completion-stall:a:cuMemcpyAsync cuStreamSynchronize",
		  "completion-stall:explore:cuMemsetD8 cuStreamSynchronize", true },
		{ "completion-stall:a:cuMemcpyAsync cuStreamSynchronize",
		  "launch-stall:explore:stand_in cuCtxSynchronize", false },
		{ "completion-stall:a:cublas_gemm", "completion-stall:explore:cuMemcpy", false },
		{ "launch-stall:explore:stand_in", "wrong-result:explore:stand_in", false },
		{ "early-release:explore:stand_in_local", "wrong-result:explore:stand_in", true },
		{ "wrong-result:explore:cuMemcpyHtoD", "wrong-result:explore:cuMemsetD8", false },
		{ "cuda-error:explore:cuGraphLaunch", "cuda-error:explore:cuGraphLaunch", true },
		{ "cuda-error:explore:cuGraphLaunch", "cuda-error:explore:cuMemAlloc", false },
		{ "cuda-error:a:cuMemAlloc:2@pause", "cuda-error:explore:cuMemAlloc:2", true },
		{ "cuda-error:a:cuMemAlloc:719", "cuda-error:explore:cuMemAlloc:2", false },
		{ "cuda-error:python3:700", "cuda-error:explore:cuCtxSynchronize:700", true },
		{ "kernel-log:python3:xid-79", "kernel-log:explore:xid-79", true },
		{ "kernel-log:explore:xid-79", "kernel-log:explore:xid-31", false },
		{ "crash:explore:SIGSEGV", "crash:explore:stand_in", true },
		{ "crash:explore:SIGSEGV", "cuda-error:explore:cuMemAlloc:2", false },
		{ "duplicate-launch:explore:stand_in", "false-completion:explore:stand_in", false },
		{ "early-release:explore:stand_in", "false-completion:explore:stand_in", true },
		{ "wrong-result:multikernel:saxpy", "duplicate-launch:explore:stand_in", true },
		{ "kernel-log:xid-79", "guest-panic:oops", false },
		{ "exit-status:python3:1", "wrong-result:explore:stand_in", true },
		{ "exit-status:python3:1", "launch-stall:explore:stand_in", false },
	};

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		struct failure sought = failure_named(rows[i].sought);
		struct failure replayed = failure_named(rows[i].replayed);

		g_test_message("%s, %s", rows[i].sought, rows[i].replayed);
		g_assert_cmpint(failure_is_same(&sought, &replayed), ==, rows[i].same);
		g_assert_cmpuint(replayed.line, ==, 17);
	}
}

static void test_learnt_limit(void)
{
	static const struct {
		double times[3]; /* of a stream's operations; the hang began at 20 */
		uint64_t limit_ms;
	} rows[] = {
		{ { 19, 19.001, 19.002 }, 200 },
		{ { 18, 18.25, 18.375 }, 1250 },
		{ { 1, 19, 19.5 }, 10000 },
		{ { 19, 19.125, 25 }, 625 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		struct hang *hang = hang_new(30, 10, "", 1);

		for (size_t k = 0; k < 3; k++)
			hang_add_op(hang, &(struct hang_op){ .number = k + 1,
							     .name = (char *)"k",
							     .at = rows[i].times[k] });
		g_assert_cmpuint(learn_stall_ms(hang, 10000), ==, rows[i].limit_ms);
		hang_free(hang);
	}
	g_assert_cmpuint(learn_stall_ms(NULL, 10000), ==, 10000);
}

static void test_tries(void)
{
	static const unsigned int rows[][3] = {
		{ 5, 5, 1 },   { 19, 20, 2 }, { 10, 20, 4 },
		{ 2, 20, 22 }, { 1, 40, 30 }, { 0, 20, 30 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++)
		g_assert_cmpuint(tries_for(rows[i][0], rows[i][1]), ==, rows[i][2]);
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/shrink/a-cut-keeps-what-the-rest-needs", test_cut);
	g_test_add_func("/shrink/seeds-make-contents-known", test_seeds);
	g_test_add_func("/shrink/longer-delays", test_delays);
	g_test_add_func("/shrink/last-sections", test_sections);
	g_test_add_func("/shrink/the-search-finds-the-smallest", test_search);
	g_test_add_func("/shrink/a-stopped-search-keeps-a-failing-script",
			test_stopped_search_keeps_a_failing_script);
	g_test_add_func("/shrink/the-same-failure", test_same_failure);
	g_test_add_func("/shrink/the-learnt-stall-limit", test_learnt_limit);
	g_test_add_func("/shrink/tries", test_tries);
	return g_test_run();
}
