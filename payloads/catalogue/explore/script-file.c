#include "script-file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "payloads/lib/internal.h"
#include "protocol/payload.h"

/* A bug may be set up by one script and strike many later, so at least this much of the past is
 * kept. */
#define LINES_KEPT 16384

/* The latest scripts of the file. Once they have LINES_KEPT, those before them can go. */
static struct {
	char *text;
	size_t length, room;
	uint32_t lines;
} recent;

static int file = -1;
static char path[64];

static void write_out(const char *text, size_t length)
{
	if (write(file, text, length) != (ssize_t)length)
		payload_abort("cannot write %s in the working folder: %s", path, strerror(errno));
}

static void remove_if_passed(void)
{
	if (!payload_failed() && !LOAD(recorder->stalled))
		unlink(path);
}

static void start_file(void)
{
	if (file < 0) {
		snprintf(path, sizeof(path), PAYLOAD_SCRIPT_FORMAT, getpid());
		file = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0644);
		atexit(remove_if_passed);
	}
	if (file < 0 || ftruncate(file, 0))
		payload_abort("cannot write %s in the working folder: %s", path, strerror(errno));
}

void script_file_read(const char *name, struct script *script)
{
	char *text = payload_alloc(SCRIPT_BYTES_MAX + 1);
	FILE *given = fopen(name, "re");
	size_t length = given ? fread(text, 1, SCRIPT_BYTES_MAX + 1, given) : 0;
	struct script_error error;

	if (!given || ferror(given))
		payload_abort("cannot read %s: %s", name, strerror(errno));
	fclose(given);
	if (!script_parse(script, text, length, &error) || !script_is_legal(script, &error))
		payload_abort("%s:%u: %s", name, error.line, error.cause);
	start_file();
	write_out(text, length);
	free(text);
}

static void print_recent(const struct script_call *call)
{
	if (recent.room < recent.length + SCRIPT_LINE_MAX)
		recent.text = realloc(recent.text, recent.room += MIB);
	if (!recent.text)
		payload_abort("there is too little memory to keep the latest scripts");
	recent.length += script_call_print(call, recent.text + recent.length);
	recent.lines++;
}

void failure_file_add(struct script *script)
{
	static struct script_call context; /* the last `new-context`, if its @verb says so */
	static uint32_t lines;
	size_t start;

	if (LOAD(recorder->stalled))
		return;
	if (file < 0 || recent.lines >= LINES_KEPT) {
		start_file();
		write_out(recent.text, recent.length);
		lines = recent.lines;
		recent.length = recent.lines = 0;
		if (context.verb == VERB_NEW_CONTEXT)
			print_recent(&context);
	}
	start = recent.length;
	for (size_t i = 0; i < script->count; i++) {
		print_recent(&script->calls[i]);
		script->calls[i].line = ++lines;
		if (script->calls[i].verb == VERB_NEW_CONTEXT)
			context = script->calls[i];
	}
	write_out(recent.text + start, recent.length - start);
}
