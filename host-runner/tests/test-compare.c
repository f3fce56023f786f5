/* The outcomes of made-up arms, one at a time and in seeded simulations. */
#include <math.h>

#include "host-runner/stats/compare.h"

#define SIMULATIONS 2000
#define FALSE_CLAIMS 125

struct arms {
	struct arm_cases arm[2];
	GPtrArray *comparisons;
};

static struct arms arms_new(void)
{
	return (struct arms){ { { "base", g_ptr_array_new_with_free_func(result_free) },
				{ "later", g_ptr_array_new_with_free_func(result_free) } } };
}

static void arms_clear(struct arms *arms)
{
	g_ptr_array_unref(arms->comparisons);
	g_ptr_array_unref(arms->arm[0].cases);
	g_ptr_array_unref(arms->arm[1].cases);
}

/* @kind is NULL for a pass. */
static struct result *add_case(struct arms *arms, int arm, const char *scenario, const char *kind)
{
	struct result *result = result_new();

	result->guest = "guest";
	result->scenario = scenario;
	result->verdict = VERDICT_PASS;
	if (kind)
		result_add_finding(result, finding_new(kind, kind, "", NULL));
	g_ptr_array_add(arms->arm[arm].cases, result);
	return result;
}

static bool claims_difference(struct arms *arms, bool metrics)
{
	if (!arms->comparisons)
		arms->comparisons = compare_arms(arms->arm, 2,
						 (struct margins){ FAILURE_MARGIN, METRIC_MARGIN });
	FOR_EACH(const struct comparison, comparison, arms->comparisons)
		if (!!comparison->metric == metrics && comparison->outcome >= OUTCOME_BETTER)
			return true;
	return false;
}

static int simulate(const double rates[2], int scenarios, int metrics)
{
	static const char *const names[] = { "one", "two", "three", "four", "five" };
	g_autoptr(GRand) random = g_rand_new_with_seed(5);
	int claims = 0;

	for (int i = 0; i < SIMULATIONS; i++) {
		struct arms arms = arms_new();

		for (int n = 0; n < 2 * 30 * scenarios; n++) {
			struct result *result = add_case(
				&arms, n % 2, names[n / 60],
				g_rand_double(random) < rates[n % 2] ? "release-stall" : NULL);

			for (int m = 0; m < metrics; m++)
				result_add_metric(result, names[m], 1 - log(g_rand_double(random)),
						  "lower");
		}
		claims += claims_difference(&arms, false) || claims_difference(&arms, true);
		arms_clear(&arms);
	}
	g_test_message("%g against %g, %d scenarios, %d metrics: %d of %d claim a difference",
		       rates[0], rates[1], scenarios, metrics, claims, SIMULATIONS);
	return claims;
}

static void test_equal_arms(void)
{
	static const double rates[] = { 0, 0.05, 0.3, 0.5 };

	for (size_t i = 0; i < ARRAY_SIZE(rates); i++) {
		if (rates[i])
			g_assert_cmpint(simulate((double[]){ rates[i], rates[i] }, 1, 0), <=,
					FALSE_CLAIMS);
		g_assert_cmpint(simulate((double[]){ rates[i], rates[i] }, 1, 2), <=, FALSE_CLAIMS);
	}
	g_assert_cmpint(simulate((double[]){ 0.3, 0.3 }, 5, 0), <=, FALSE_CLAIMS);
}

static void test_power(void)
{
	g_assert_cmpint(simulate((double[]){ 0.3, 0 }, 1, 0), >=, 0.85 * SIMULATIONS);
}

static void test_outcomes(void)
{
	static const struct row {
		int trials, failed[2];
		const char *later_kind;
		int later_errors;
		enum outcome outcome;
		enum exit_code code;
	} rows[] = {
		{ 40, { 0, 0 }, NULL, 0, OUTCOME_SAME, EXIT_OK },
		{ 10, { 0, 0 }, NULL, 0, OUTCOME_INCONCLUSIVE, EXIT_OK },
		{ 30, { 9, 0 }, NULL, 0, OUTCOME_BETTER, EXIT_OK },
		{ 30, { 0, 9 }, "crash", 0, OUTCOME_WORSE, EXIT_FAILED },
		{ 30, { 9, 9 }, "wrong-result", 0, OUTCOME_CHANGED, EXIT_FAILED },
		{ 30, { 9, 9 }, "crash", 0, OUTCOME_INCONCLUSIVE, EXIT_UNTESTED },
		{ 30, { 9, 0 }, NULL, 3, OUTCOME_INCONCLUSIVE, EXIT_UNTESTED },
		{ 40, { 0, 0 }, NULL, 1, OUTCOME_INCONCLUSIVE, EXIT_UNTESTED },
	};

	for (const struct row *row = rows; row < rows + ARRAY_SIZE(rows); row++) {
		struct arms arms = arms_new();
		const struct comparison *comparison;

		for (int i = 0; i < row->trials; i++) {
			add_case(&arms, 0, "one", i < row->failed[0] ? "crash" : NULL);
			add_case(&arms, 1, "one", i < row->failed[1] ? row->later_kind : NULL);
		}
		for (int i = 0; i < row->later_errors; i++)
			add_case(&arms, 1, "one", "boot");
		claims_difference(&arms, false);
		comparison = arms.comparisons->pdata[0];
		g_assert_cmpstr(outcome_name(comparison->outcome), ==, outcome_name(row->outcome));
		g_assert_cmpuint(comparison->later.failures.n, ==, row->trials);
		g_assert_cmpint(compare_exit_code(arms.comparisons, arms.arm, 2), ==, row->code);
		g_assert_cmpint(!!comparison->more_trials, ==,
				row->outcome == OUTCOME_INCONCLUSIVE && !row->later_errors);
		arms_clear(&arms);
	}
}

static void test_one_hang_by_two_names(void)
{
	for (int failures = 1; failures <= 10; failures += 9) {
		struct arms arms = arms_new();

		for (int i = 0; i < failures; i++) {
			result_add_finding(
				add_case(&arms, 0, "one", NULL),
				finding_new("release-stall", "release-stall:one:add", "", NULL));
			result_add_finding(add_case(&arms, 1, "one", NULL),
					   finding_new("completion-stall",
						       "completion-stall:one:add", "", NULL));
		}
		g_assert_cmpint(claims_difference(&arms, false), ==, failures > 1);
		arms_clear(&arms);
	}
}

static void test_metric_direction(void)
{
	static const enum outcome wanted[] = { OUTCOME_BETTER, OUTCOME_WORSE, OUTCOME_INCONCLUSIVE,
					       OUTCOME_SAME };
	struct arms arms = arms_new();

	for (int i = 0; i < 40; i++) {
		struct result *result = add_case(&arms, i % 2, "one", NULL);
		double noise = 1 + i / 1000.0, value = (1 + i % 2) * noise;

		result_add_metric(result, "rate", value, "higher");
		result_add_metric(result, "latency", value, "lower");
		result_add_metric(result, "unknown", value, "none");
		result_add_metric(result, "steady", noise, "lower");
	}
	g_assert_true(claims_difference(&arms, true));
	for (size_t i = 0; i < ARRAY_SIZE(wanted); i++)
		g_assert_cmpint(((struct comparison *)arms.comparisons->pdata[i + 1])->outcome, ==,
				wanted[i]);
	arms_clear(&arms);
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/compare/outcomes", test_outcomes);
	g_test_add_func("/compare/one-hang-by-two-names", test_one_hang_by_two_names);
	g_test_add_func("/compare/metric-direction", test_metric_direction);
	g_test_add_func("/compare/equal-arms-seldom-differ", test_equal_arms);
	g_test_add_func("/compare/a-real-difference-is-found", test_power);
	return g_test_run();
}
