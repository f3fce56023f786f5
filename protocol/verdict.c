#include "protocol/verdict.h"

#include <string.h>

#include "protocol/util.h"

static const char *const names[VERDICTS][2] = {
	[VERDICT_NOT_RUN] = { "not-run", "NOT-RUN" }, [VERDICT_PASS] = { "pass", "PASS" },
	[VERDICT_SKIP] = { "skip", "SKIP" },	      [VERDICT_ERROR] = { "error", "ERROR" },
	[VERDICT_FAIL] = { "fail", "FAIL" },
};

const char *verdict_name(enum verdict verdict)
{
	return names[verdict][0];
}

const char *verdict_label(enum verdict verdict)
{
	return names[verdict][1];
}

enum verdict verdict_parse(const char *name)
{
	for (enum verdict verdict = 0; verdict < VERDICTS; verdict++)
		if (!strcmp(name, verdict_name(verdict)))
			return verdict;
	return VERDICT_NOT_RUN;
}

enum verdict kind_verdict(const char *kind)
{
	static const char *const errors[] = { "boot", "no-driver", "setup", "require", "hook" };

	for (size_t i = 0; i < ARRAY_SIZE(errors); i++)
		if (!strcmp(kind, errors[i]))
			return VERDICT_ERROR;
	return VERDICT_FAIL;
}

int kind_rank(const char *kind)
{
	if (kind_verdict(kind) == VERDICT_ERROR)
		return 1;
	return strcmp(kind, "kernel-log") ? 3 : 2;
}

bool kind_is_hang(const char *kind)
{
	return strstr(kind, "-stall") || !strcmp(kind, "lost-wakeup") || !strcmp(kind, "timeout");
}

void signature_format(char *out, size_t size, const char *kind, const char *payload,
		      const char *subject, const char *detail)
{
	snprintf(out, size, "%s%s%s%s%s%s%s", kind, *payload ? ":" : "", payload,
		 *subject ? ":" : "", subject, *detail ? ":" : "", detail);
}

void verdict_print_case(FILE *out, const char *guest, const char *scenario, const char *kind,
			double seconds)
{
	fprintf(out, "  %s  %s%s%s  %.1f s\n", guest, scenario, kind ? "  " : "", kind ? kind : "",
		seconds);
}

void verdict_print_text(FILE *out, const char *text)
{
	while (text && *text) {
		int length = (int)strcspn(text, "\n");

		fprintf(out, REPORT_INDENT "%.*s\n", length, text);
		text += length + (text[length] == '\n');
	}
}
