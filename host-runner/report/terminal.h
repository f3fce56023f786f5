/* What is shown while a run goes on: a line for each case, and live progress on a terminal. */
#pragma once

#include "host-runner/journal/result.h"

/* What has been shown of a case so far. Zeroed at first. */
struct shown {
	bool heading;
	guint findings, notes;
};

/* Shows what is new of @result. With a @folder, the case has ended. */
void terminal_case(const struct result *result, struct shown *shown, const char *folder);
/* Shows later evidence about a case that has ended. */
void terminal_amendment(const struct result *later);
PRINTF(1, 2) void terminal_line(const char *format, ...);
/* Replaces the line at the foot of a terminal; elsewhere does nothing. */
PRINTF(1, 2) void terminal_progress(const char *format, ...);
void terminal_clear_progress(void);
/* Shows nothing but terminal_line(). */
void terminal_set_quiet(bool quiet);

/* @text in the colour of @verdict, on a terminal. */
void terminal_print_label(enum verdict verdict, const char *text);
char *reproduce_command(const char *folder, uint32_t id);
/* Quoted for a shell, if it needs to be. */
char *shell_word(const char *word);
