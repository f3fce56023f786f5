/* Verdicts, the kinds of finding behind them, and how both are shown. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

enum verdict {
	VERDICT_NOT_RUN,
	VERDICT_PASS,
	VERDICT_SKIP,
	VERDICT_ERROR,
	VERDICT_FAIL,
	VERDICTS
};

enum exit_code {
	EXIT_OK = 0,
	EXIT_FAILED = 1,
	EXIT_USAGE = 2,
	EXIT_UNTESTED = 3,
	EXIT_INTERRUPTED = 130,
};

#define REPORT_INDENT "      "

const char *verdict_name(enum verdict verdict);
/* In capitals. */
const char *verdict_label(enum verdict verdict);
/* An unknown name is VERDICT_NOT_RUN. */
enum verdict verdict_parse(const char *name);

/* VERDICT_ERROR if this kind of finding means that gpuvet could not test, else VERDICT_FAIL. */
enum verdict kind_verdict(const char *kind);
/* Of a case's findings, the earliest of the highest rank gives its kind. Ranks are above 0. */
int kind_rank(const char *kind);
bool kind_is_hang(const char *kind);

/* Joins the parts that are not empty. */
void signature_format(char *out, size_t size, const char *kind, const char *payload,
		      const char *subject, const char *detail);

/* The first line about a case, after its label. @kind may be NULL. */
void verdict_print_case(FILE *out, const char *guest, const char *scenario, const char *kind,
			double seconds);
/* Prints each line of @text, which may be NULL, indented. */
void verdict_print_text(FILE *out, const char *text);
