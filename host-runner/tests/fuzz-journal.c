/* Any journal is refused or reported, and what is reported is clean text and good JSON. */
#include <stdio.h>

#include "host-runner/report/report.h"
#include "protocol/tests/fuzz.h"

static void check_format(const struct report *report, void (*write)(FILE *, const struct report *))
{
	g_autofree char *text = NULL;
	size_t length;
	FILE *out = open_memstream(&text, &length);
	g_autoptr(cJSON) parsed = NULL;

	write(out, report);
	fclose(out);
	g_assert_true(g_utf8_validate_len(text, length, NULL));
	for (const char *at = text; *at; at++)
		g_assert_true(!g_ascii_iscntrl(*at) || *at == '\n' || *at == '\t');
	if (write == write_json)
		g_assert_nonnull(parsed = cJSON_ParseWithOpts(text, NULL, true));
	else if (write != write_tap)
		g_assert_null(strstr(text, "<script"));
}

/* In place of GLib's, which leaks its old table on purpose each time that it grows. */
const char *g_intern_string(const char *text)
{
	static GStringChunk *interned;

	interned = interned ?: g_string_chunk_new(4096);
	return text ? g_string_chunk_insert_const(interned, text) : NULL;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autoptr(Results) results = results_new();
	g_autoptr(Report) report = NULL;
	FILE *file = size ? fmemopen((void *)data, size, "r") : NULL;
	bool ok = file && results_read_stream(results, file, "results/0001", NULL);

	if (file)
		fclose(file);
	if (!ok)
		return 0;
	results_merge(results, true);
	report = report_new(results, results);
	check_format(report, write_json);
	check_format(report, write_junit);
	check_format(report, write_tap);
	check_format(report, write_html);
	return 0;
}
