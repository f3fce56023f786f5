#include "host-runner/config/document.h"

#include <string.h>

static bool fail_at(const char *start, const char *at, const char *cause, GError **error)
{
	unsigned int line = 1;

	for (; start < at; start++)
		line += *start == '\n';
	return fail(error, "line %u: %s", line, cause);
}

static bool check_encoding(const char *text, size_t length, GError **error)
{
	const char *bad;

	if (length >= 2 &&
	    (!memcmp(text, "\xff\xfe", 2) || !memcmp(text, "\xfe\xff", 2) || !text[0] != !text[1]))
		return fail_at(text, text, "the file is UTF-16; save it as UTF-8", error);
	if (!g_utf8_validate_len(text, length, &bad))
		return fail_at(text, bad,
			       *bad ? "this is not UTF-8; save the file as UTF-8"
				    : "there is a NUL byte",
			       error);
	return true;
}

/* Moves @at from an opening quote to the closing one. Returns a complaint, or NULL. */
static const char *pass_string(const char **at)
{
	for (++*at; **at != '"'; ++*at) {
		if (!**at || **at == '\n')
			return "a string has no closing quote";
		if (**at != '\\')
			continue;
		if (g_str_has_prefix(*at, "\\u0000"))
			return "a string may not hold \\u0000";
		if (!*++*at || !strchr("\"\\/bfnrtu", **at))
			return "a backslash in a string must be written as \\\\";
	}
	return NULL;
}

/* Looks for what cJSON would accept silently, or refuse without saying why. */
static bool check_tokens(const char *text, GError **error)
{
	const char *cause = NULL, *at;
	int depth = 0;

	for (at = text; *at; at++) {
		if (*at == '"')
			cause = pass_string(&at);
		else if (*at == '#' || *at == '/')
			cause = "a comment, which JSON does not allow; use a \"description\" key";
		else if (*at == '\'' || g_str_has_prefix(at, "\u201c"))
			cause = "a string must be in plain double quotes";
		else if (*at == ',' && strspn(at + 1 + strspn(at + 1, " \t\r\n"), "]}"))
			cause = "a trailing comma, which JSON does not allow";
		else if ((*at == '[' || *at == '{') && ++depth > DOCUMENT_DEPTH)
			cause = "nested deeper than the limit of " G_STRINGIFY(DOCUMENT_DEPTH);
		else if (*at == ']' || *at == '}')
			depth--;
		if (cause)
			return fail_at(text, at, cause, error);
	}
	return true;
}

cJSON *document_parse(const char *bytes, size_t length, GError **error)
{
	g_autofree char *copy = NULL;
	const char *text, *end;
	cJSON *document;

	if (!check_encoding(bytes, length, error))
		return NULL;
	copy = g_strndup(length ? bytes : "", length);
	text = copy + (g_str_has_prefix(copy, "\ufeff") ? 3 : 0);
	if (!check_tokens(text, error))
		return NULL;
	document = cJSON_ParseWithOpts(text, &end, true);
	if (!document)
		fail_at(text, end,
			!text[strspn(text, " \t\r\n")] ? "the file is empty"
			: !*end ? "the file ends too soon: a closing bracket is missing"
				: "this is not valid JSON: look for a missing comma, colon or quote",
			error);
	return document;
}
