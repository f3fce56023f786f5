#include <glib.h>
#include <math.h>

#include "payloads/device/math.h"

static double error_in_ulps(float got, double wanted)
{
	float nearest = (float)wanted;

	return fabs(got - wanted) / (nextafterf(nearest, INFINITY) - nearest);
}

static void test_exp_against_libm(void)
{
	double worst = 0;
	unsigned int tried = 0;

	for (u64 bits = 0; bits <= G_MAXUINT32; bits += 997) {
		float x = float_from_bits(bits);
		double error;

		if (!(x > -110 && x < 88.7f))
			continue;
		error = error_in_ulps(device_exp(x), exp((double)x));
		worst = error <= worst ? worst : error;
		g_assert_false(isnan(error));
		tried++;
	}
	g_assert_cmpuint(tried, >, 2000000);
	g_assert_cmpfloat(worst, <=, 2);
}

static void test_exp_at_the_edges(void)
{
	g_assert_true(device_exp(0) == 1);
	g_assert_true(device_exp(-INFINITY) == 0);
	g_assert_true(device_exp(88.8f) == INFINITY);
	g_assert_true(device_exp(INFINITY) == INFINITY);
	g_assert_true(isnan(device_exp(NAN)));
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/math/exp/libm", test_exp_against_libm);
	g_test_add_func("/math/exp/edges", test_exp_at_the_edges);
	return g_test_run();
}
