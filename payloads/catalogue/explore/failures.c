/* Saying which line of a script went wrong. */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "protocol/payload.h"
#include "runner.h"

#define LATE_PERIOD (250 * MILLISECOND)
#define HASTY_LATE_PERIOD MILLISECOND

/* The first turn follows a wait for all work. The rest give time to work that the wait missed. */
bool second_look(uint64_t *since)
{
	uint64_t waited = *since ? clock_ns() - *since : 0;

	if (!*since) {
		holds_release();
		context_sync();
		if (other_context.handle) {
			other_context_enter();
			STREAM_CALL(CALL_SLOW, NULL, NULL, cuStreamSynchronize,
				    runner.streams[SCRIPT_OTHER_CONTEXT]);
			other_context_leave();
		}
		*since = clock_ns();
	}
	sleep_ns(waited / 4);
	return waited < (getenv(PAYLOAD_HASTY_ENV) ? HASTY_LATE_PERIOD : LATE_PERIOD);
}

const char *line_subject(const struct script_order *order, const struct script_call *call)
{
	if (call->verb == VERB_LAUNCH)
		return script_kernel_names[call->kernel];
	return script_driver_call(order, call) ?: script_verb_word(call->verb);
}

void line_fail(const char *kind, const char *subject, const struct script_call *call,
	       const char *what, ...)
{
	char line[SCRIPT_LINE_MAX], text[256];
	va_list args;

	line[script_call_print(call, line) - 1] = '\0';
	va_start(args, what);
	vsnprintf(text, sizeof(text), what, args);
	va_end(args);
	report_failure(kind, subject, "line %u, `%s`, %s", call->line, line, text);
	holds_release();
	payload_exit();
}
