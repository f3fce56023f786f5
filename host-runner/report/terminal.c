#include "host-runner/report/terminal.h"

#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

static bool has_progress, is_quiet;
static const void *last_case; /* the one whose lines were printed last */

static bool on_terminal(void)
{
	return isatty(STDOUT_FILENO) && g_strcmp0(g_getenv("TERM"), "dumb");
}

void terminal_set_quiet(bool quiet)
{
	is_quiet = quiet;
}

void terminal_clear_progress(void)
{
	if (has_progress)
		fputs("\r\033[K", stdout);
	has_progress = false;
}

void terminal_progress(const char *format, ...)
{
	g_autofree char *text = NULL, *fitted = NULL;
	struct winsize size = { 0 };
	va_list args;

	if (!on_terminal())
		return;
	va_start(args, format);
	text = g_strdup_vprintf(format, args);
	va_end(args);
	ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
	fitted = g_utf8_substring(text, 0, MIN(g_utf8_strlen(text, -1), (size.ws_col ?: 80) - 1));
	printf("\r\033[K%s", fitted);
	fflush(stdout);
	has_progress = true;
}

void terminal_line(const char *format, ...)
{
	va_list args;

	terminal_clear_progress();
	va_start(args, format);
	vprintf(format, args);
	va_end(args);
	putchar('\n');
	fflush(stdout);
	last_case = NULL;
}

void terminal_print_label(enum verdict verdict, const char *text)
{
	static const char *const colours[VERDICTS] = { "33", "32", "36", "1;33", "1;31" };

	if (on_terminal() && !g_getenv("NO_COLOR"))
		printf("\033[%sm%s\033[0m", colours[verdict], text);
	else
		fputs(text, stdout);
}

char *shell_word(const char *word)
{
	return g_regex_match_simple("^[\\w@%+=:,./-]+$", word, G_REGEX_RAW, 0)
		       ? g_strdup(word)
		       : g_shell_quote(word);
}

char *reproduce_command(const char *folder, uint32_t id)
{
	g_autofree char *word = shell_word(folder);

	return g_strdup_printf("gpuvet repro %s %u", word, id);
}

static void print_heading(const struct result *result)
{
	g_autofree char *title = result_title(result);
	g_autofree char *guest = result_column(result);
	const struct finding *finding = result_finding(result);

	terminal_print_label(result_known(result) ? VERDICT_SKIP : result->verdict,
			     verdict_label(result->verdict));
	verdict_print_case(stdout, guest, title, finding ? finding->kind : NULL, result->seconds);
}

static void print_news(const struct result *result, struct shown *shown)
{
	for (; shown->findings < result->findings->len; shown->findings++) {
		const struct finding *finding = result->findings->pdata[shown->findings];

		verdict_print_text(stdout, finding->message);
		verdict_print_text(stdout, finding->detail);
	}
	for (; shown->notes < result->notes->len; shown->notes++)
		verdict_print_text(stdout, result->notes->pdata[shown->notes]);
}

static void print_ending(const struct result *result, const char *folder)
{
	g_autofree char *command = reproduce_command(folder, result->id);

	if (result->verdict == VERDICT_NOT_RUN)
		verdict_print_text(stdout, result->reason);
	if (result->unexpected_pass)
		printf(REPORT_INDENT "unexpected pass; it was known to fail: %s\n",
		       result->unexpected_pass);
	if (result_known(result))
		printf(REPORT_INDENT "known failure: %s\n", result_known(result));
	if (result->verdict == VERDICT_FAIL)
		printf(REPORT_INDENT "reproduce: %s\n", command);
}

void terminal_case(const struct result *result, struct shown *shown, const char *folder)
{
	if (is_quiet)
		return;
	terminal_clear_progress();
	if (!shown->heading)
		print_heading(result);
	else if (last_case != result)
		printf("...   %s  %s, continued\n", result->guest, result->scenario);
	shown->heading = true;
	print_news(result, shown);
	if (folder)
		print_ending(result, folder);
	last_case = folder ? NULL : result;
	fflush(stdout);
}

void terminal_amendment(const struct result *later)
{
	if (is_quiet || !(later->findings->len + later->notes->len))
		return;
	terminal_line("LATE  %s  %s  case %u%s", later->guest, later->scenario, later->id,
		      later->findings->len ? " fails, by evidence that came after it ended" : "");
	print_news(later, &(struct shown){ 0 });
	fflush(stdout);
}
