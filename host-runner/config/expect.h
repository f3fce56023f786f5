/* Known failures, and the globs that also pick cases out of a matrix. */
#pragma once

#include "host-runner/config/fields.h"

/* A NULL glob matches anything. */
struct match {
	const char *guest, *scenario, *arm, *params;
	const char *signature, *reason; /* in a known failure */
};

extern const struct field expect_fields[], known_failure_fields[], exclusion_fields[];

field_parser parse_match; /* struct match *, by @fields */
/* A GPtrArray * of struct match, from the file that the value names. */
field_parser parse_expect_file;

bool glob_matches(const char *glob, const char *text);
/* Whether @match fits the guest, scenario, arm and parameters of @names. */
bool match_fits(const struct match *match, const struct match *names);
/* The reason why this failure is known, or NULL. With no signature: why any failure would be. */
const char *expect_reason(const GPtrArray *known, const struct match *names);
