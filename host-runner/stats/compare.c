#include "host-runner/stats/compare.h"

#include <math.h>
#include <string.h>

#define MORE_TRIALS_MAX 20000

const char *outcome_name(enum outcome outcome)
{
	static const char *const names[] = { "inconclusive", "same", "better", "worse", "changed" };

	return names[outcome];
}

static void comparison_free(void *data)
{
	struct comparison *comparison = data;

	g_free(comparison->scenario);
	g_hash_table_unref(comparison->base.signatures);
	g_hash_table_unref(comparison->later.signatures);
	g_array_unref(comparison->base.values);
	g_array_unref(comparison->later.values);
	g_free(comparison);
}

static const struct metric *find_metric(const struct result *result, const char *name)
{
	FOR_EACH(const struct metric, metric, result->metrics)
		if (!strcmp(metric->name, name))
			return metric;
	return NULL;
}

static void count_failure(struct side *side, const struct result *result)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);

	side->failures.k++;
	FOR_EACH(const struct finding, finding, result->findings)
		if (kind_verdict(finding->kind) == VERDICT_FAIL &&
		    g_hash_table_add(seen, finding->signature))
			count_up(side->signatures, finding->signature);
}

/* A failed case's metrics are those of a run cut short, and are left out. */
static struct side gather(const char *arm, const GPtrArray *cases, const char *metric_name)
{
	struct side side = { arm, .signatures = g_hash_table_new(g_str_hash, g_str_equal),
			     .values = g_array_new(false, false, sizeof(double)) };

	FOR_EACH(const struct result, result, cases) {
		const struct metric *metric = metric_name ? find_metric(result, metric_name) : NULL;

		side.errors += result->verdict == VERDICT_ERROR;
		side.skips += result->verdict == VERDICT_SKIP;
		side.failures.n +=
			result->verdict == VERDICT_PASS || result->verdict == VERDICT_FAIL;
		if (metric && result->verdict == VERDICT_PASS)
			g_array_append_val(side.values, metric->value);
		if (result->verdict == VERDICT_FAIL)
			count_failure(&side, result);
	}
	stats_sort((double *)side.values->data, side.values->len);
	return side;
}

static struct sample sample_of(const struct side *side)
{
	return (struct sample){ (double *)side->values->data, side->values->len };
}

static void measure_failures(struct comparison *c)
{
	struct side *sides[] = { &c->base, &c->later };

	for (size_t i = 0; i < ARRAY_SIZE(sides); i++) {
		sides[i]->estimate = (double)sides[i]->failures.k / (double)sides[i]->failures.n;
		sides[i]->interval = stats_rate_interval(sides[i]->failures);
	}
	c->effect = c->later.estimate - c->base.estimate;
	c->interval = stats_difference_interval(c->base.failures, c->later.failures);
	c->p = stats_fisher(c->base.failures, c->later.failures);
}

static void measure_metric(struct comparison *c)
{
	struct sample base = sample_of(&c->base), later = sample_of(&c->later);

	c->base.estimate = stats_median(base);
	c->later.estimate = stats_median(later);
	c->effect =
		c->later.estimate == c->base.estimate ? 1 : c->later.estimate / c->base.estimate;
	c->interval = stats_ratio_interval(base, later);
	c->p = stats_rank_test(base, later);
}

/* The cases of one guest and scenario, in two arms. */
struct pair {
	const struct result *first;
	const char *arms[2];
	GPtrArray *cases[2];
};

static void add_comparison(GPtrArray *comparisons, const struct pair *pair,
			   const struct metric *metric)
{
	struct comparison *c = g_new0(struct comparison, 1);

	c->guest = pair->first->guest;
	c->scenario = result_title(pair->first);
	c->metric = metric ? metric->name : NULL;
	c->better = metric ? metric->better : -1;
	c->in_both = pair->cases[0]->len && pair->cases[1]->len;
	c->base = gather(pair->arms[0], pair->cases[0], c->metric);
	c->later = gather(pair->arms[1], pair->cases[1], c->metric);
	if (metric && (!c->base.values->len || !c->later.values->len)) {
		comparison_free(c);
		return;
	}
	(metric ? measure_metric : measure_failures)(c);
	g_ptr_array_add(comparisons, c);
}

static void compare_pair(GPtrArray *comparisons, const struct pair *pair)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);

	add_comparison(comparisons, pair, NULL);
	FOR_EACH(const struct result, result, pair->cases[0])
		FOR_EACH(const struct metric, metric, result->metrics)
			if (g_hash_table_add(seen, metric->name))
				add_comparison(comparisons, pair, metric);
}

static void pair_free(void *data)
{
	struct pair *pair = data;

	g_ptr_array_unref(pair->cases[0]);
	g_ptr_array_unref(pair->cases[1]);
	g_free(pair);
}

static void compare_two(GPtrArray *comparisons, const struct arm_cases *base,
			const struct arm_cases *later)
{
	g_autoptr(GHashTable) by_name =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GPtrArray) pairs = g_ptr_array_new_with_free_func(pair_free);

	for (int side = 0; side < 2; side++) {
		FOR_EACH(struct result, result, (side ? later : base)->cases) {
			g_autofree char *key = g_strjoin("\n", result->guest, result->scenario,
							 result->params, NULL);
			struct pair *pair = g_hash_table_lookup(by_name, key);

			if (!pair) {
				pair = g_new(struct pair, 1);
				*pair = (struct pair){ result,
						       { base->name, later->name },
						       { g_ptr_array_new(), g_ptr_array_new() } };
				g_hash_table_insert(by_name, g_steal_pointer(&key), pair);
				g_ptr_array_add(pairs, pair);
			}
			g_ptr_array_add(pair->cases[side], result);
		}
	}
	FOR_EACH(const struct pair, pair, pairs)
		compare_pair(comparisons, pair);
}

static bool within(struct interval interval, double low, double high)
{
	return interval.low > low && interval.high < high;
}

/* One hang is a completion-stall in a step without marks, and has a closer name in a step with. */
static gboolean may_be_same_hang(void *signature, void *count, void *other)
{
	const char *stall = "^(release|launch|kernel|completion)-stall:",
		   *vague = "completion-stall:";

	return g_regex_match_simple(stall, signature, 0, 0) &&
	       g_regex_match_simple(stall, other, 0, 0) &&
	       (g_str_has_prefix(signature, vague) || g_str_has_prefix(other, vague)) &&
	       !strcmp(strchr(signature, ':'), strchr(other, ':'));
}

/* Another name for a hang that the base has is new only if there is more of it than chance gives.
 */
static bool is_new(const struct comparison *c, void *signature)
{
	struct count share = { GPOINTER_TO_UINT(
				       g_hash_table_lookup(c->later.signatures, signature)),
			       c->later.failures.k };

	return !g_hash_table_contains(c->base.signatures, signature) &&
	       (!g_hash_table_find(c->base.signatures, may_be_same_hang, signature) ||
		stats_fisher((struct count){ 0, c->base.failures.k }, share) <= ALPHA);
}

/* With a clean base, any failure has a new signature: only the rates can speak then. */
static bool fails_differently(const struct comparison *c)
{
	g_autoptr(GList) signatures = g_hash_table_get_keys(c->later.signatures);

	for (GList *item = signatures; item && c->base.failures.k; item = item->next)
		if (is_new(c, item->data))
			return true;
	return false;
}

/* About how many more trials would decide it, were the rates to stay as they are. */
static uint64_t more_failure_trials(const struct comparison *c, double margin, double alpha)
{
	uint64_t now = min_u64(c->base.failures.n, c->later.failures.n);

	for (uint64_t n = now + 1; n < MORE_TRIALS_MAX; n += 1 + n / 20) {
		struct count base = { (uint64_t)round(c->base.estimate * (double)n), n };
		struct count later = { (uint64_t)round(c->later.estimate * (double)n), n };

		if (within(stats_difference_interval(base, later), -margin, margin) ||
		    stats_fisher(base, later) <= alpha)
			return n - now;
	}
	return 0;
}

static void judge_failures(struct comparison *c, double margin, double alpha)
{
	bool differs = c->p_corrected <= ALPHA;

	if (!c->base.failures.n || !c->later.failures.n)
		c->remark = "an arm has no trial that passed or failed";
	else if (differs && c->effect > 0)
		c->outcome = OUTCOME_WORSE;
	else if (fails_differently(c))
		c->outcome = OUTCOME_CHANGED;
	else if (differs)
		c->outcome = OUTCOME_BETTER;
	else if (within(c->interval, -margin, margin))
		c->outcome = OUTCOME_SAME;
	else
		c->more_trials = more_failure_trials(c, margin, alpha);
}

/* The interval narrows with the root of the trials, until it leaves out 1 or fits the margin. */
static uint64_t more_metric_trials(const struct comparison *c, double margin)
{
	double now = fmin(c->base.values->len, c->later.values->len), shift = fabs(log(c->effect));
	double needed =
		now *
		pow(log(c->interval.high / c->effect) / fmax(shift, log1p(margin) - shift), 2);

	return needed < MORE_TRIALS_MAX ? (uint64_t)fmax(ceil(needed - now), ceil(now / 2)) : 0;
}

/* A difference needs both the rank test and the interval to show it. */
static void judge_metric(struct comparison *c, double margin)
{
	bool differs = c->p_corrected <= ALPHA &&
		       !(c->interval.low <= 1 && c->interval.high >= 1) && c->effect != 1;

	if (within(c->interval, 1 - margin, 1 + margin))
		c->outcome = OUTCOME_SAME;
	else if (differs && !c->better)
		c->remark = "it differs, but which way is better is not known";
	else if (differs)
		c->outcome = (c->later.estimate > c->base.estimate) == (c->better > 0)
				     ? OUTCOME_BETTER
				     : OUTCOME_WORSE;
	else if (!isnan(c->interval.low))
		c->more_trials = more_metric_trials(c, margin);
}

static void judge_family(GPtrArray *comparisons, bool metrics, double margin)
{
	g_autofree double *p = g_new(double, comparisons->len + 1);
	size_t count = 0, next = 0;

	FOR_EACH(const struct comparison, c, comparisons)
		if (!!c->metric == metrics)
			p[count++] = c->p;
	stats_holm(p, count);
	FOR_EACH(struct comparison, c, comparisons) {
		if (!!c->metric != metrics || next == count)
			continue;
		c->p_corrected = p[next++];
		if (metrics)
			judge_metric(c, margin);
		else
			judge_failures(c, margin, ALPHA / (double)count);
		if ((c->outcome == OUTCOME_BETTER || c->outcome == OUTCOME_SAME) &&
		    c->later.errors + c->later.skips > c->base.errors + c->base.skips) {
			c->outcome = OUTCOME_INCONCLUSIVE;
			c->remark =
				"the later arm has more errors and skips, which may hide failures";
		}
	}
}

GPtrArray *compare_arms(const struct arm_cases *arms, size_t count, struct margins margins)
{
	GPtrArray *comparisons = g_ptr_array_new_with_free_func(comparison_free);

	for (size_t i = 1; i < count; i++)
		compare_two(comparisons, &arms[0], &arms[i]);
	judge_family(comparisons, false, margins.failures);
	judge_family(comparisons, true, margins.metrics);
	return comparisons;
}

enum exit_code compare_exit_code(const GPtrArray *comparisons, const struct arm_cases *arms,
				 size_t count)
{
	enum exit_code code = EXIT_OK;
	bool tested = false;

	FOR_EACH(const struct comparison, c, comparisons) {
		if (c->outcome >= OUTCOME_WORSE)
			return EXIT_FAILED;
		tested |= c->later.failures.n > 0;
		if (!c->later.failures.n &&
		    (c->base.failures.n || !c->base.skips || !c->later.skips))
			code = EXIT_UNTESTED;
	}
	for (size_t i = 1; i < count; i++)
		FOR_EACH(const struct result, result, arms[i].cases)
			if (result->verdict != VERDICT_PASS && result->verdict != VERDICT_SKIP)
				code = EXIT_UNTESTED;
	return tested ? code : EXIT_UNTESTED;
}
