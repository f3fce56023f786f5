/* Runs a fuzz target as a seeded property test: on each sample, and on mutations of it. */
#include "protocol/tests/fuzz.h"

#define SEED 20240229
#define MUTANTS 1500

static void mutate(GString *text, GRand *random)
{
	static const char *const tokens[] = { "\"",
					      "\\",
					      "\n",
					      "=",
					      "{",
					      "]",
					      ",",
					      "-1",
					      "1e999",
					      "null",
					      "\xff",
					      "\033[",
					      "18446744073709551616" };
	int at = g_rand_int_range(random, 0, (int)text->len + 1);
	int span = g_rand_int_range(random, 0, MIN(64, (int)text->len - at) + 1);
	g_autofree char *piece = g_memdup2(text->str + at, span + 1);

	switch (g_rand_int_range(random, 0, 4)) {
	case 0:
		g_string_erase(text, at, span);
		break;
	case 1:
		g_string_insert_len(text, g_rand_int_range(random, 0, (int)text->len + 1), piece,
				    span);
		break;
	case 2:
		g_string_insert(text, at,
				tokens[g_rand_int_range(random, 0, G_N_ELEMENTS(tokens))]);
		break;
	default:
		g_string_overwrite_len(text, at, &(char){ (char)g_rand_int(random) }, 1);
	}
}

static void try_sample(const void *path)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
	g_autofree char *sample = NULL;
	gsize size;

	g_assert_true(g_file_get_contents(path, &sample, &size, NULL));
	for (int i = 0; i < MUTANTS; i++) {
		g_autoptr(GString) text = g_string_new_len(sample, (gssize)size);

		for (int edits = i ? 1 + i % 5 : 0; edits > 0; edits--)
			mutate(text, random);
		LLVMFuzzerTestOneInput((const uint8_t *)text->str, text->len);
	}
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_assert_cmpint(argc, >, 1);
	for (int i = 1; i < argc; i++) {
		g_autofree char *name = g_strconcat("/", argv[i], NULL);

		g_test_add_data_func(name, argv[i], try_sample);
	}
	return g_test_run();
}
