#include <float.h>
#include <glib.h>
#include <math.h>

#include "payloads/device/math.h"
#include "payloads/lib/minifloat.h"

static double error_in_ulps(float got, double wanted)
{
	float nearest = fabsf((float)wanted);

	return fabs(got - wanted) / (nextafterf(nearest, INFINITY) - nearest);
}

static double worst_error(float (*ours)(float), double (*libm)(double), float low, float high)
{
	double worst = 0;
	unsigned int tried = 0;

	for (u64 bits = 0; bits <= G_MAXUINT32; bits += 997) {
		float x = float_from_bits(bits);
		double error;

		if (!(x > low && x < high))
			continue;
		error = error_in_ulps(ours(x), libm(x));
		worst = error <= worst ? worst : error;
		g_assert_false(isnan(error));
		tried++;
	}
	g_assert_cmpuint(tried, >, 2000000);
	return worst;
}

static void test_exp_against_libm(void)
{
	g_assert_cmpfloat(worst_error(device_exp, exp, -110, 88.7f), <=, 2);
}

static void test_exp_at_the_edges(void)
{
	g_assert_true(device_exp(0) == 1);
	g_assert_true(device_exp(-INFINITY) == 0);
	g_assert_true(device_exp(88.8f) == INFINITY);
	g_assert_true(device_exp(INFINITY) == INFINITY);
	g_assert_true(isnan(device_exp(NAN)));
}

static void test_erf_against_libm(void)
{
	g_assert_cmpfloat(worst_error(device_erf, erf, -10, 10), <=, 3);
}

static void test_erf_at_the_edges(void)
{
	g_assert_cmphex(float_bits(device_erf(0.0f)), ==, 0);
	g_assert_cmphex(float_bits(device_erf(-0.0f)), ==, 0x80000000);
	g_assert_true(device_erf(FLT_MAX) == 1);
	g_assert_true(device_erf(-INFINITY) == -1);
	g_assert_true(isnan(device_erf(NAN)));
}

static void assert_same_value(double got, double wanted)
{
	if (isnan(wanted))
		g_assert_true(isnan(got));
	else
		g_assert_cmpmem(&got, sizeof(got), &wanted, sizeof(wanted));
}

/* These follow from the formats' definitions, and hold the host's model to them. */
static void test_model_on_known_codes(void)
{
	static const struct {
		const struct minifloat *format;
		uint32_t code;
		double value, rounds_to_it;
	} rows[] = {
		{ &minifloat_half, 0x0000, 0, 0x1p-25 },
		{ &minifloat_half, 0x8000, -0.0, -1e-300 },
		{ &minifloat_half, 0x0002, 0x1p-23, 0x3p-25 },
		{ &minifloat_half, 0x0400, 0x1p-14, 0x7ffp-25 },
		{ &minifloat_half, 0x3555, 0.333251953125, 1.0 / 3 },
		{ &minifloat_half, 0xe800, -2048, -2049 },
		{ &minifloat_half, 0x7bff, 65504, 65519.99 },
		{ &minifloat_half, 0x7c00, INFINITY, 65520 },
		{ &minifloat_half, 0x7fff, NAN, -NAN },
		{ &minifloat_e4m3, 0x00, 0, 0x1p-10 },
		{ &minifloat_e4m3, 0x01, 0x1p-9, 0.001 },
		{ &minifloat_e4m3, 0x08, 0x1p-6, 0xfp-10 },
		{ &minifloat_e4m3, 0x38, 1, 1.0625 },
		{ &minifloat_e4m3, 0xba, -1.25, -1.1875 },
		{ &minifloat_e4m3, 0x78, 256, 248 },
		{ &minifloat_e4m3, 0x7e, 448, 480 },
		{ &minifloat_e4m3, 0xfe, -448, -INFINITY },
		{ &minifloat_e4m3, 0x7f, NAN, -NAN },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
		const struct minifloat *format = rows[i].format;

		assert_same_value(minifloat_value(format, rows[i].code), rows[i].value);
		g_assert_cmphex(minifloat_code(format, rows[i].value), ==, rows[i].code);
		g_assert_cmphex(minifloat_code(format, rows[i].rounds_to_it), ==, rows[i].code);
	}
}

static void test_widening_every_code(void)
{
	for (u32 code = 0; code <= G_MAXUINT16; code++)
		assert_same_value(half_to_float(code), minifloat_value(&minifloat_half, code));
	for (u32 code = 0; code <= G_MAXUINT8; code++)
		assert_same_value(e4m3_to_float(code), minifloat_value(&minifloat_e4m3, code));
}

static void assert_narrows_around(double middle)
{
	const double values[] = { nextafter(middle, -INFINITY), middle,
				  nextafter(middle, INFINITY) };

	for (size_t i = 0; i < G_N_ELEMENTS(values); i++) {
		g_assert_cmphex(to_half(values[i]), ==, minifloat_code(&minifloat_half, values[i]));
		g_assert_cmphex(to_e4m3(values[i]), ==, minifloat_code(&minifloat_e4m3, values[i]));
	}
}

/* The floats with 11 fraction bits include every value of both formats, and every tie. */
static void test_narrowing_at_every_tie(void)
{
	for (u64 bits = 0; bits <= G_MAXUINT32; bits += 1 << 12)
		assert_narrows_around(float_from_bits(bits));
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/math/exp/libm", test_exp_against_libm);
	g_test_add_func("/math/exp/edges", test_exp_at_the_edges);
	g_test_add_func("/math/erf/libm", test_erf_against_libm);
	g_test_add_func("/math/erf/edges", test_erf_at_the_edges);
	g_test_add_func("/math/minifloat/model", test_model_on_known_codes);
	g_test_add_func("/math/minifloat/widen", test_widening_every_code);
	g_test_add_func("/math/minifloat/narrow", test_narrowing_at_every_tie);
	return g_test_run();
}
