#include <glib.h>

#include "payloads/lib/latency.h"

static void test_quantiles(void)
{
	static const double shares[] = { 0.001, 0.5, 0.99, 0.999 };
	g_autofree struct latency *latency = g_new0(struct latency, 1);

	for (uint64_t i = 100000; i; i--)
		latency_add(latency, i * 37);
	for (size_t i = 0; i < G_N_ELEMENTS(shares); i++) {
		uint64_t exact = (uint64_t)(shares[i] * 100000) * 37;
		uint64_t got = latency_quantile(latency, shares[i]);

		g_assert_cmpuint(got, >=, exact);
		g_assert_cmpuint(got, <=, exact + exact / 64);
	}
	g_assert_cmpuint(latency_quantile(latency, 1), ==, 3700000);
}

static void test_extremes(void)
{
	g_autofree struct latency *latency = g_new0(struct latency, 1);

	g_assert_cmpuint(latency_quantile(latency, 0.5), ==, 0);
	latency_add(latency, 0);
	latency_add(latency, 127);
	latency_add(latency, UINT64_MAX);
	g_assert_cmpuint(latency_quantile(latency, 0.3), ==, 0);
	g_assert_cmpuint(latency_quantile(latency, 0.5), ==, 127);
	g_assert_cmpuint(latency_quantile(latency, 0.99), ==, UINT64_MAX);
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/latency/quantiles", test_quantiles);
	g_test_add_func("/latency/extremes", test_extremes);
	return g_test_run();
}
